"""Prices, stock and numbers: a watch's products, and the history of each."""

from flask import Blueprint, request
from werkzeug.wrappers import Response

from watcher.api import values
from watcher.api.downloads import Download
from watcher.history.values import ProductHistory
from watcher.records import value_text
from watcher.records.facts import IN_STOCK
from watcher.report.values import shown_value, values_csv
from watcher.web.context import server
from watcher.web.pages.requests import offset, paginated, show
from watcher.web.pages.value_chart import charts
from watcher.web.pages.versions import attachment

pages = Blueprint("values", __name__)
pages.add_app_template_filter(shown_value)
pages.add_app_template_filter(value_text)
pages.context_processor(lambda: {"no_values": values.NO_VALUES})
pages.add_app_template_global(IN_STOCK.__contains__, "is_in_stock")

PRODUCTS_PER_PAGE = 50
CHARTS_PER_PAGE = 10


@pages.app_template_global()
def has_values(watch_id: str, target: str | None = None, version_id: int | None = None) -> bool:
    return values.has_values(watch_id, target=target, version_id=version_id, db=server().db)


@pages.get("/watch/<watch_id>/values")
def index(watch_id: str) -> Response:
    watch, text = server().get_watch(watch_id), request.args.get("q", "").strip()
    found = values.list_products(watch_id, text, db=server().db)
    products = paginated(found[offset(PRODUCTS_PER_PAGE) :], PRODUCTS_PER_PAGE)
    return show("watch/values.html", watch=watch, products=products, total=len(found))


@pages.get("/watch/<watch_id>/values/history")
def history(watch_id: str) -> Response:
    products = paginated(_asked_for(watch_id)[offset(CHARTS_PER_PAGE) :], CHARTS_PER_PAGE)
    return show("values.html", watch_id=watch_id, products=products, charts=charts)


@pages.get("/watch/<watch_id>/values.csv")
def download(watch_id: str) -> Response:
    text = values_csv(values.rows_of(_asked_for(watch_id)))
    # Excel takes a file for UTF-8 only if it has the byte-order mark.
    return attachment(Download(f"{watch_id}-values.csv", text.encode("utf-8-sig", "replace")))


def _asked_for(watch_id: str) -> list[ProductHistory]:
    """A product may have been renamed since the link was made. Then all of its page are shown."""
    url, target, name = map(request.args.get, ("url", "target", "product"))
    found = values.product_histories(watch_id, url, target=target, db=server().db)
    return [each for each in found if each.product == name] or found
