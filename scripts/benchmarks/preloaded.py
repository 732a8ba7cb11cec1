"""Importing this imports what a run would."""

from importlib import import_module

from watcher import settings

for component in (
    *settings.DOWNLOADER_MIDDLEWARES_BASE,
    *settings.EXTENSIONS_BASE,
    *settings.ITEM_PIPELINES,
):
    import_module(component.rpartition(".")[0])
for module in ("watcher.api.engine", "watcher.cli.run", "feedgen.feed", "markdown_it", "rapidfuzz"):
    import_module(module)
