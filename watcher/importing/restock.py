"""The settings of changedetection.io's restock and price detection, as `when`."""

from watcher.errors import UsageError
from watcher.importing.fields import Fields
from watcher.importing.job import ImportedJob

_DEFAULTS = {"follow_price_changes": True, "in_stock_processing": "in_stock_only"}
_ANY_STEP = 0.01


def import_restock(job: ImportedJob, watch: Fields, tags: list[Fields], file: object) -> None:
    """`file` is the watch's restock_diff.json. A tag may override it."""
    try:
        settings = _settings(watch, tags, file)
        when = _stock(settings) + (
            _price(settings) if settings.flag("follow_price_changes") else []
        )
    except UsageError as error:
        job.skip("restock settings", f"{str(error).rstrip('.')}; every change is told")
        return
    if when:
        job.set("when", when, "restock settings")
    else:
        job.skip("restock settings", "they follow neither stock nor price; every change is told")


def _settings(watch: Fields, tags: list[Fields], file: object) -> Fields:
    names = "processor_config_restock_diff", "restock_settings"
    if tag := next((each for each in tags if each.flag("overrides_watch")), None):
        return Fields(tag.get(*names), names[0])
    if isinstance(file, UsageError):
        raise file
    own = Fields(file, "restock_diff.json").get("restock_diff") or watch.get(*names)
    return Fields(own or _DEFAULTS, names[1])


def _stock(settings: Fields) -> list[dict[str, object]]:
    back: dict[str, object] = {"back_in_stock": True}
    match settings.text("in_stock_processing"):
        case "in_stock_only":
            return [back]
        case "all_changes":
            return [back, {"contains": ["out of stock"]}, {"lacks": ["in stock"]}]
    return []


def _price(settings: Fields) -> list[dict[str, object]]:
    """A price is told once it is outside the limits, and has moved by more than the threshold."""
    low, high, percent = (
        _number(settings, f"price_change_{name}") for name in ("min", "max", "threshold_percent")
    )
    tables: list[dict[str, object]] = []
    for limit, amount, step in (("below", low, "drops_by"), ("above", high, "rises_by")):
        by = {step: f"{percent:f}%"} if percent else {}
        if amount:
            tables.append({limit: amount, **by})
        elif not (low or high):
            tables.append({step: _ANY_STEP, **by})
    return tables


def _number(settings: Fields, name: str) -> float:
    try:
        return float(settings.text(name) or 0)
    except ValueError:
        raise UsageError(f"{name} is not a number") from None
