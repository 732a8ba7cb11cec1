import logging
import sys

import pytest

from watcher.config.credentials import Secret
from watcher.config.redaction import Redactor
from watcher.extensions.redact_logs import RedactLogs


@pytest.fixture(autouse=True)
def _usual_records():
    factory = logging.getLogRecordFactory()
    yield
    logging.setLogRecordFactory(factory)


def test_the_secrets_of_very_many_runs_in_one_process_are_all_hidden(caplog):
    keys = [f"k{number:05}f3a9c1e7b5d2" for number in range(sys.getrecursionlimit() + 1)]
    for key in keys:
        RedactLogs(Redactor([Secret(key)]))
    logging.getLogger("any").error("Sent %s", keys[0], exc_info=ValueError(f"Bad {keys[-1]}"))
    assert "Sent (hidden)" in caplog.text
    assert "Bad (hidden)" in caplog.text
    assert "f3a9c1e7b5d2" not in caplog.text
