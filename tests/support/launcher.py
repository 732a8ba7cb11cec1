"""What a forked command runs. The fork server imports this once, which spares each run a second."""

import gc
import importlib
import os
import pkgutil
import sys

import scrapy.cmdline

import watcher.api.engine
import watcher.cli
import watcher.settings

for component in (*watcher.settings.DOWNLOADER_MIDDLEWARES_BASE, *watcher.settings.EXTENSIONS_BASE):
    importlib.import_module(component.rpartition(".")[0])
for module in ("feedgen.feed", "markdown_it", "markdownify", "rapidfuzz", "watcher.cli.run"):
    importlib.import_module(module)
for package in ("content", "noise", "diff", "report", "pipelines"):
    for found in pkgutil.iter_modules([f"{watcher.__path__[0]}/{package}"]):
        importlib.import_module(f"watcher.{package}.{found.name}")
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
