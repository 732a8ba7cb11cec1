"""A watch's secrets: those for its feed and its webhooks, and the literal ones that it has had.

Stored pages may echo a literal secret long after it is renewed.
"""

from collections import defaultdict
from collections.abc import Mapping, Set
from functools import lru_cache
from secrets import token_hex
from typing import NamedTuple

import msgspec

from watcher.config.credentials import Secret, literal_secrets
from watcher.config.redaction import Redactor
from watcher.config.schema import Settings, receivers
from watcher.store.codec import to_json
from watcher.store.database import Store


def remember(store: Store, watch_id: str, settings: Settings) -> None:
    if found := literal_secrets(settings):
        rows = ({"watch": watch_id, **secret._asdict()} for secret in found)
        store.table("secrets").insert_all(rows, replace=True)


def redactor(store: Store, watch_id: str) -> Redactor:
    """For the secrets in the watch's settings, and those that it remembers."""
    rows = store.execute(
        "SELECT settings, value, is_word FROM watches LEFT JOIN secrets ON watch = id WHERE id = ?",
        [watch_id],
    ).fetchall()
    former = frozenset(Secret(value, bool(word)) for _, value, word in rows if value is not None)
    return _redactor(rows[0][0] if rows else None, former)


def redactors(store: Store, settings: Mapping[str, Settings]) -> dict[str, Redactor]:
    """`redactor` for many watches, whose settings are given by id."""
    former = defaultdict(set)
    sql = (
        "SELECT watch, value, is_word FROM secrets WHERE watch IN (SELECT value FROM json_each(?))"
    )
    for watch_id, value, is_word in store.execute(sql, [to_json(list(settings))]):
        former[watch_id].add(Secret(value, bool(is_word)))
    return {key: _for_settings(own, former[key]) for key, own in settings.items()}


@lru_cache(maxsize=256)
def _redactor(stored_settings: str | None, former: frozenset[Secret]) -> Redactor:
    return _for_settings(msgspec.json.decode(stored_settings or "{}", type=Settings), former)


_compiled = lru_cache(maxsize=2048)(Redactor)


def _for_settings(settings: Settings, former: Set[Secret]) -> Redactor:
    known = literal_secrets(settings) | former
    if not known:
        return _compiled(frozenset())
    # Hiding a word that the user waits for would silence the alert.
    matches = [settings.match, *(receiver.match for receiver in receivers(settings))]
    whens = [settings.when, *(receiver.when for receiver in receivers(settings))]
    whens += (target.when for target in settings.targets)
    matches += (table.contains + table.lacks for when in whens for table in when)
    awaited = " ".join(word for match in matches for word in match).casefold()
    return _compiled(
        frozenset(each for each in known if not (each.is_word and each.value.casefold() in awaited))
    )


class FeedKey(NamedTuple):
    ids: list[str]
    """Every id that the watch has had, oldest first."""
    salt: str
    """Empty for a watch from the first format."""


def feed_keys(store: Store) -> dict[str, FeedKey]:
    """What the secret of each watch's feed is derived from, by watch id."""
    rows = store.execute("SELECT id, json_extract(memory, '$.former_ids'), feed_salt FROM watches")
    return {
        watch_id: FeedKey([*msgspec.json.decode(former or "[]"), watch_id], salt)
        for watch_id, former, salt in rows
    }


def renew_feed_salt(store: Store, watch_id: str) -> None:
    """So that its feed address differs from that of an earlier watch with the same id."""
    store.table("watches").update(watch_id, {"feed_salt": token_hex()})


def signing_secret(store: Store, watch_id: str) -> str:
    """The watch's own secret for webhooks, made when it is first asked for."""
    table = store.table("signing_secrets")
    table.insert({"watch": watch_id, "secret": token_hex(24)}, ignore=True)
    return str(table.get(watch_id)["secret"])
