"""A frame that is also a page of its own: its edit is shown under the page that shows it."""

from collections.abc import Mapping, MutableSequence
from dataclasses import replace

from watcher.records import Change
from watcher.urls import page_key
from watcher.utils import stable_id
from watcher.verdicts.notices import Origin


def fold_frames(found: MutableSequence[Change], origins: Mapping[int, Origin]) -> None:
    """`origins` is by place in `found`."""
    hosts = {
        page_key(part.final_url): place
        for place, origin in origins.items()
        for part in set(origin.after.embedded).difference(origin.before.embedded)
    }
    for place in origins if hosts else ():
        change = found[place]
        host = hosts.get(page_key(change.url), place)
        if host == place or change.id or change.part_of or not change.before_hash:
            continue
        entry = found[host]
        if all(any(own["after"] in s["after"] for s in entry.sections) for own in change.sections):
            if not (entry.id or entry.part_of):
                entry = found[host] = replace(entry, id=stable_id("frame", host))
            found[place] = replace(change, part_of=entry.part_of or entry.id)
