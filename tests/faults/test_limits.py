import re
from importlib import import_module
from pathlib import Path

from watcher.config.files import MAX_FILE_BYTES
from watcher.store.database import BUSY_SECONDS

MANUAL = (Path(__file__).parents[2] / "docs/limits.md").read_text()
UNITS = {"": 1, "s": 1, "KB": 2**10, "MB": 2**20}
CONSTANTS = {
    "Redirects": "settings.REDIRECT_MAX_TIMES",
    "Response headers": "download.connections.MAX_HEADER_BYTES",
    "Body, as sent": "settings.DOWNLOAD_MAXSIZE",
    "Body, unpacked": "middlewares.inflating.MAX_INFLATED_BYTES",
    "Layers of compression": "middlewares.inflating.MAX_LAYERS",
    "HTML nesting": "content.html.parsing.MAX_NESTING",
    "JSON nesting": "content.documents.json_text.MAX_DEPTH",
    "XML nesting": "content.documents.xml_tree.MAX_DEPTH",
    "Lines or values in a file": "content.documents.data.MAX_BLOCKS",
    "Characters of text or data": "content.documents.data.MAX_CHARACTERS",
    "Picture pixels": "content.documents.pictures.MAX_PIXELS",
    "Picture size": "content.documents.pictures.MAX_BYTES",
    "One noise pattern on one block": "noise.masks.PATTERN_SECONDS",
    "PDF pages": "content.documents.pdf_worker.MAX_PAGES",
    "Characters": "content.documents.pdf_worker.MAX_CHARACTERS",
    "Cells in a sheet": "content.documents.office.blocks.MAX_CELLS",
    "Office file, unpacked": "content.documents.office.archive.MAX_UNPACKED_BYTES",
    "Memory, on Linux": "content.documents.pdf_worker.MAX_MEMORY_BYTES",
    "Processor time": "content.documents.pdf_worker.MAX_SECONDS",
    "Characters in a link": "urls.MAX_URL_LENGTH",
    "Sitemaps": "run.sitemaps.MAX_SITEMAPS",
    "Sitemap indexes within indexes": "run.sitemaps.MAX_SITEMAP_DEPTH",
    "Addresses in a sitemap": "discovery.sitemaps.MAX_ADDRESSES",
    "Sitemap, unpacked": "discovery.sitemaps.MAX_INFLATED_BYTES",
    "robots.txt": "discovery.robots.MAX_ROBOTS_BYTES",
}


def actual(name):
    module, _, constant = name.rpartition(".")
    return getattr(import_module(f"watcher.{module}"), constant)


def test_the_manual_states_the_limits_that_hold():
    rows = re.findall(r"^\| (.+) \| ([\d,]+) ?(\w*) \|$", MANUAL, re.M)
    stated = {name: int(number.replace(",", "")) * UNITS[unit] for name, number, unit in rows}
    assert stated == {name: actual(constant) for name, constant in CONSTANTS.items()}
    assert "two minutes" in MANUAL and BUSY_SECONDS == 120
    assert f"settings file may have {MAX_FILE_BYTES // 2**20} MB" in MANUAL
