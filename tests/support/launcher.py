"""What a forked command runs. The fork server imports this once, which spares each run a second."""

import gc
import importlib
import os
import pkgutil
import re
import sys

import scrapy.cmdline
from scrapy.settings import Settings
from scrapy.utils.misc import load_object, walk_modules_iter

import watcher.cli

# The rest is loaded on demand, so that a test can hide an extra first.
_PRELOADED = re.compile(
    r"watcher\.(api|cli|content|diff|discovery|extensions|history|noise|pipelines"
    r"|report|run|spiders|store|verdicts)\b"
)

_MODULES = (
    *("feedgen.feed", "markdown_it", "markdownify", "rapidfuzz"),
    *("scrapy.resolver", "twisted.internet.asyncioreactor", "watcher.download.handler"),
)
_CLASSES = (
    *("DOWNLOADER", "DUPEFILTER_CLASS", "LOG_FORMATTER", "STATS_CLASS"),
    *("SCHEDULER", "SCHEDULER_MEMORY_QUEUE", "SCHEDULER_PRIORITY_QUEUE"),
)

_settings = Settings()
_settings.setmodule("watcher.settings")
for kind in ("DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "SPIDER_MIDDLEWARES"):
    for component, order in _settings.getwithbase(kind).items():
        if order is not None:
            load_object(component)
for name in _CLASSES:
    load_object(_settings[name])
for package in ("scrapy.commands", "watcher.commands"):
    list(walk_modules_iter(package))
for module in _MODULES:
    importlib.import_module(module)
for found in pkgutil.walk_packages(watcher.__path__, "watcher."):
    if _PRELOADED.match(found.name):
        importlib.import_module(found.name)
# Patterns are compiled at their first use.
_PAGE = "<nav><a href=/>Home</a></nav><h1>A</h1><p>Fee {0}. Updated {0} May 2027. Views: {0}</p>"
watcher.compare(*(_PAGE.format(n).encode() for n in (4, 5)), url="https://example.edu/").to_dict()
gc.freeze()


def launch(argv, environment, folder, out, err, prelude):
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    os.dup2(os.open(out, os.O_WRONLY | os.O_CREAT), 1)
    os.dup2(os.open(err, os.O_WRONLY | os.O_CREAT), 2)
    sys.argv = argv
    exec(prelude, {})
    if argv[0] == "scrapy":
        scrapy.cmdline.execute()
    else:
        watcher.cli.main()
