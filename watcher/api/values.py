"""The history of a watch's prices, stock and numbers."""

from dataclasses import replace
from urllib.parse import unquote

from watcher.api.watches import page_address
from watcher.config.redaction import Redactor
from watcher.errors import NotFoundError
from watcher.history.values import ProductHistory, ValueHistory
from watcher.records.values import ValueRow
from watcher.store import facts, pages, secrets, watches
from watcher.store.database import Store, StorePath

NO_VALUES = (
    "No price, stock or number has been found. They come from a shop's product data, "
    "and from targets whose value is a number."
)


def list_values(
    watch_id: str, url: str | None = None, *, target: str | None = None, db: StorePath = None
) -> list[ValueRow]:
    """A row for each time that a value differed from the one before, oldest first.

    `url` is a page's address or path, and `target` is a target's id or label.
    """
    return rows_of(product_histories(watch_id, url, target=target, db=db))


def rows_of(products: list[ProductHistory]) -> list[ValueRow]:
    rows = (row for each in products for row in each.rows)
    return sorted(rows, key=lambda row: row.at)


def product_histories(
    watch_id: str, url: str | None = None, *, target: str | None = None, db: StorePath = None
) -> list[ProductHistory]:
    with Store(db) as store:
        history = ValueHistory(store, watches.get(store, watch_id))
        if url:
            ids = pages.ids_at(store, watch_id, page_address(store, watch_id, url))
            found = [each for page_id in ids for each in history.of_page(page_id)]
        else:
            found = history.of_targets() if target else history.of_watch()
        if target:
            named = {each.id for each in history.targets if target in (each.id, each.label)}
            if not named:
                raise NotFoundError(f"The watch {watch_id!r} has no target {target!r}.")
            found = [each for each in found if each.target in named]
        return _redacted(found, secrets.redactor(store, watch_id))


def list_products(watch_id: str, text: str = "", *, db: StorePath = None) -> list[ProductHistory]:
    """In order of name, those whose name or address holds the text. They may lack their rows."""
    with Store(db) as store:
        found = ValueHistory(store, watches.get(store, watch_id)).latest()
        found = _redacted(found, secrets.redactor(store, watch_id))
    if wanted := pages.folded(text):
        found = [p for p in found if wanted in pages.folded(f"{p.product} {unquote(p.url)}")]
    return sorted(found, key=lambda each: (not each.facts, each.product.casefold(), each.url))


def has_values(
    watch_id: str, *, target: str | None = None, version_id: int | None = None, db: StorePath = None
) -> bool:
    with Store(db) as store:
        return facts.exist(store, watch_id, target, version_id)


def _redacted(found: list[ProductHistory], redactor: Redactor) -> list[ProductHistory]:
    """A pruned version's facts may have been read before a secret was set."""
    for each in found if redactor else ():
        each.product, each.url = redactor.text(each.product), redactor.address(each.url)
        each.rows = [
            replace(row, product=each.product, url=redactor.address(row.url)) for row in each.rows
        ]
    return found
