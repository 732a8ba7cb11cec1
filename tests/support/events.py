import json
from importlib.resources import files

import jsonschema

SCHEMA = json.loads((files("watcher") / "schemas" / "change-event.v1.json").read_text())


def events(ran):
    """A run's events, each checked against the shipped schema."""
    found = [change["event"] for change in ran["changes"] if change["event"]]
    for event in found:
        jsonschema.validate(event, SCHEMA)
    return found


def moves(ran):
    return [(event["oldValue"], event["newValue"]) for event in events(ran)]
