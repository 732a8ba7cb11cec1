"""Scrapy's settings. A watch's own settings are applied by the spider."""

import os

from watcher.version import VERSION

# Scrapy's cookie middleware would otherwise download the public suffix list.
os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")

BOT_NAME = "watcher"
SPIDER_MODULES = ["watcher.spiders.watch"]
COMMANDS_MODULE = "watcher.commands"

USER_AGENT = f"watcher/{VERSION} (website change monitor)"
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}

DOWNLOAD_MAXSIZE = 64 * 1024 * 1024
DOWNLOAD_WARNSIZE = 0
REDIRECT_MAX_TIMES = 10
METAREFRESH_MAXDELAY = 6
RETRY_HTTP_CODES = [408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524]

# Our components replace Scrapy's in the *_BASE settings. A user's DOWNLOADER_MIDDLEWARES,
# EXTENSIONS or ITEM_PIPELINES then add to them, and what is unused is not even imported.
DOWNLOAD_HANDLERS_BASE = {
    "http": "watcher.download.handler.PoliteHandler",
    "https": "watcher.download.handler.PoliteHandler",
}
DOWNLOADER_MIDDLEWARES_BASE = {
    "watcher.middlewares.robots.RobotsMiddleware": 100,
    "scrapy.downloadermiddlewares.downloadtimeout.DownloadTimeoutMiddleware": 350,
    "scrapy.downloadermiddlewares.defaultheaders.DefaultHeadersMiddleware": 400,
    "scrapy.downloadermiddlewares.useragent.UserAgentMiddleware": 500,
    "watcher.middlewares.retry.BackoffMiddleware": 550,
    "watcher.middlewares.rendering.RenderingMiddleware": 560,
    "watcher.middlewares.redirects.ScopedMetaRefreshMiddleware": 580,
    "watcher.middlewares.inflating.InflatingMiddleware": 590,
    "watcher.middlewares.redirects.ScopedRedirectMiddleware": 600,
    "watcher.middlewares.headers.LazyCookiesMiddleware": 700,
    "watcher.middlewares.headers.WatchHeadersMiddleware": 720,
    "watcher.middlewares.headers.ProxyMiddleware": 750,
    "scrapy.downloadermiddlewares.stats.DownloaderStats": 850,
}
SPIDER_MIDDLEWARES_BASE: dict[str, int] = {}
ITEM_PIPELINES = {
    "watcher.pipelines.canonicalize.CanonicalizePipeline": 100,
    "watcher.pipelines.extract.ExtractPipeline": 200,
    "watcher.pipelines.sections.SectionsPipeline": 300,
    "watcher.pipelines.store.StorePipeline": 400,
}
ITEM_PIPELINES_BASE = dict(ITEM_PIPELINES)
EXTENSIONS_BASE = {
    "scrapy.extensions.closespider.CloseSpider": 0,
    "scrapy.extensions.corestats.CoreStats": 0,
    "scrapy.extensions.feedexport.FeedExporter": 0,
    "scrapy.extensions.logstats.LogStats": 0,
    "scrapy.extensions.throttle.AutoThrottle": 0,
    "watcher.extensions.redact_logs.RedactLogs": -1,
    "watcher.extensions.compare.CompareOnClose": 500,
}
REFERER_ENABLED = False
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False

# The spider keeps the frontier, and hands Scrapy a few requests at a time.
SCHEDULER_MEMORY_QUEUE = "scrapy.squeues.FifoMemoryQueue"
SCHEDULER_PRIORITY_QUEUE = "scrapy.pqueues.ScrapyPriorityQueue"
DUPEFILTER_CLASS = "scrapy.dupefilters.BaseDupeFilter"
# No limit: requests that wait for robots.txt could take every slot, and block its download.
CONCURRENT_REQUESTS = 0
CONCURRENT_ITEMS = 1

LOG_LEVEL = "ERROR"
DEFAULT_DROPITEM_LOG_LEVEL = "DEBUG"
WARN_ON_GENERATOR_RETURN_VALUE = False
FEED_EXPORT_FIELDS = [
    *("url", "key", "http_status", "title", "h1", "meta_description"),
    *("body_hash", "content_hash", "error"),
]
FEED_EXPORT_ENCODING = "utf-8"
FEED_EXPORTERS = {"csv": "watcher.items.SafeCsvItemExporter"}
