"""Giving a watch another id in every table."""

from watcher.store.database import Store

# From the schema, so that a table that is added later is not forgotten.
_COLUMNS_OF_IDS = """
    SELECT t.name, k."from" FROM sqlite_master t, pragma_foreign_key_list(t.name) k
    WHERE t.type = 'table' AND k."table" = 'watches'
"""


def change_id(store: Store, old: str, new: str) -> None:
    """Rows are updated in place, so they keep their numbers and cursors."""
    with store.transaction():
        store.execute("PRAGMA defer_foreign_keys = ON")
        for table, column in [("watches", "id"), *store.execute(_COLUMNS_OF_IDS)]:
            store.execute(f'UPDATE "{table}" SET "{column}" = ? WHERE "{column}" = ?', [new, old])
        store.execute(
            "UPDATE runs SET summary = json_set(summary, '$.watch', watch) WHERE watch = ?", [new]
        )
        store.execute(
            "UPDATE digests SET degraded = replace(degraded, json_quote(?), json_quote(?))",
            [old, new],
        )
