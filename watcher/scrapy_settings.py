"""Scrapy's settings in a run: which are refused, and which the watch supplies."""

from collections.abc import Iterator
from pathlib import PurePath
from typing import Any

from scrapy.settings import BaseSettings, Settings
from scrapy.utils.misc import load_object

from watcher.config import schema
from watcher.discovery.logout import has_session
from watcher.errors import UsageError

FROM_THE_WATCH = {
    "CONCURRENT_REQUESTS_PER_DOMAIN": "concurrency",
    "DOWNLOAD_TIMEOUT": "timeout",
    "DOWNLOAD_VERIFY_CERTIFICATES": "verify_tls",
    "RETRY_TIMES": "retries",
    "ROBOTSTXT_OBEY": "obey_robots",
}

REFUSED = {
    "JOBDIR": "the store holds a run's state, and the next run reads what this one missed",
    "HTTPCACHE_ENABLED": "a cached page would hide a change",
    "DOWNLOAD_FAIL_ON_DATALOSS": "a body that is cut short would pass for a changed page",
    "DEPTH_LIMIT": "set the watch's max_depth",
    "DEPTH_PRIORITY DEPTH_STATS_VERBOSE DUPEFILTER_CLASS SCHEDULER URLLENGTH_LIMIT": (
        "the spider chooses and orders the pages; set the watch's max_pages, max_depth or "
        "url_exclude_patterns"
    ),
    "CONCURRENT_REQUESTS_PER_IP": "set the watch's concurrency",
    "HTTPAUTH_USER HTTPAUTH_PASS HTTPAUTH_DOMAIN": "put Authorization in the watch's headers",
    "REFERER_ENABLED REFERRER_POLICY REFERRER_POLICIES": "put Referer in the watch's headers",
    "COMPRESSION_ENABLED": "put Accept-Encoding in the watch's headers",
    "HTTPPROXY_ENABLED": "set the watch's proxy, or NO_PROXY in the environment",
    "HTTPERROR_ALLOW_ALL HTTPERROR_ALLOWED_CODES": "an error page is never compared as content",
    "REDIRECT_ENABLED": "redirects tell that a page moved; set the watch's url_exclude_patterns",
    "RETRY_EXCEPTIONS RETRY_GIVE_UP_LOG_LEVEL RETRY_PRIORITY_ADJUST": "set the watch's retries",
    "ROBOTSTXT_PARSER ROBOTSTXT_USER_AGENT": (
        "robots.txt is read under the name watcher; set the watch's obey_robots"
    ),
    "DOWNLOAD_TLS_MIN_VERSION DOWNLOAD_TLS_MAX_VERSION DOWNLOADER_CLIENTCONTEXTFACTORY "
    "DOWNLOADER_CLIENT_TLS_CIPHERS DOWNLOADER_CLIENT_TLS_METHOD "
    "DOWNLOADER_CLIENT_TLS_VERBOSE_LOGGING": ("set the watch's ca_bundle or verify_tls"),
    "DNSCACHE_ENABLED DNSCACHE_SIZE DNS_RESOLVER DNS_TIMEOUT TWISTED_DNS_RESOLVER": (
        "the address guard looks up hosts, within the watch's timeout"
    ),
    "FORCE_CRAWLER_PROCESS TWISTED_REACTOR TWISTED_REACTOR_ENABLED": (
        "the spider needs Twisted's asyncio reactor"
    ),
}
"""Settings that must keep their values, and why."""

# Scrapy's extensions that are imported only when one of their settings asks for them.
_OPTIONAL_EXTENSIONS = {
    "MEMDEBUG_ENABLED": "scrapy.extensions.memdebug.MemoryDebugger",
    "MEMUSAGE_LIMIT_MB": "scrapy.extensions.memusage.MemoryUsage",
    "MEMUSAGE_WARNING_MB": "scrapy.extensions.memusage.MemoryUsage",
    "REMOTE_CONTROL_ENABLED": "scrapy.extensions.remote_control.RemoteControl",
    "TELNETCONSOLE_ENABLED": "scrapy.extensions.telnet.TelnetConsole",
}
_ABOVE_ZERO = (
    "AUTOTHROTTLE_TARGET_CONCURRENCY",
    "CONCURRENT_ITEMS",
    "CONCURRENT_REQUESTS_PER_DOMAIN",
    "DOWNLOAD_TIMEOUT",
)


def check_settings(settings: BaseSettings, scrapyd_job: str | None = None) -> None:
    """Raises UsageError, which names each setting that cannot work here."""
    defaults = Settings()
    defaults.setmodule("watcher.settings")
    changed = [name for name in settings if _is_changed(name, settings, defaults)]
    # scrapyd's jobs_dir gives each job a JOBDIR that is named after it.
    if "JOBDIR" in changed and PurePath(settings["JOBDIR"]).name == scrapyd_job:
        changed.remove("JOBDIR")
    problems = [
        f"The Scrapy setting {name} cannot be used with watcher: {why}."
        for names, why in REFUSED.items()
        for name in names.split()
        if name in changed
    ]
    problems += [
        f"The Scrapy setting {name} must be above 0."
        for name in _ABOVE_ZERO
        if not settings.getfloat(name) > 0
    ]
    problems += _component_problems(settings, defaults)
    if problems:
        raise UsageError("\n".join(problems))


def apply_watch_settings(settings: BaseSettings, watch_settings: schema.Settings) -> None:
    """As with `custom_settings`, what a watch sets beats a settings module, and `-s` beats both."""
    unset = schema.Settings()
    for name, field in FROM_THE_WATCH.items():
        value = getattr(watch_settings, field)
        settings.set(name, value, "default" if value == getattr(unset, field) else "spider")
    settings.set("WATCHER_CA_BUNDLE", watch_settings.ca_bundle, "spider")
    settings.set("WATCHER_START_URL", watch_settings.url, "spider")
    # These run before the robots.txt check, which often disallows login and logout URLs.
    middlewares = settings["DOWNLOADER_MIDDLEWARES_BASE"]
    if has_session(watch_settings):
        middlewares["watcher.middlewares.logout.LogoutMiddleware"] = 40
    if watch_settings.login:
        middlewares["watcher.middlewares.login.LoginMiddleware"] = 50
    # The store is a run's only state, whatever scrapyd's jobs_dir says.
    settings.set("JOBDIR", None, "cmdline")
    for name, extension in _OPTIONAL_EXTENSIONS.items():
        is_switch = name.endswith("_ENABLED")
        if settings.getbool(name) if is_switch else settings.getint(name):
            settings["EXTENSIONS_BASE"][extension] = 0


def _is_changed(name: str, settings: BaseSettings, defaults: BaseSettings) -> bool:
    """`-s` gives text, which is read as the type of the setting's default."""
    default = defaults[name]
    if settings[name] == default:
        return False
    try:
        if isinstance(default, bool):
            return settings.getbool(name) != default
        if isinstance(default, int | float):
            return settings.getfloat(name) != default
        if isinstance(default, BaseSettings):
            return settings.getdict(name) != defaults.getdict(name)
    except (TypeError, ValueError):
        raise UsageError(f"The Scrapy setting {name} cannot be {settings[name]!r}.") from None
    return bool(settings[name] or default)


def _component_problems(settings: BaseSettings, defaults: BaseSettings) -> Iterator[str]:
    for name in ("DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "ITEM_PIPELINES"):
        ours = [cls for cls in _components(defaults, name) if cls.__module__.startswith("watcher.")]
        enabled = _components(settings, name)
        for cls in ours:
            if cls not in enabled:
                yield f"The Scrapy setting {name} switches off {cls.__name__}, which a run needs."
        places = [enabled.index(cls) for cls in ours if cls in enabled]
        if places != sorted(places):
            yield f"The Scrapy setting {name} changes the order of watcher's own components."
    handlers = settings.getwithbase("DOWNLOAD_HANDLERS")
    for scheme, path in defaults.getdict("DOWNLOAD_HANDLERS_BASE").items():
        if handlers[scheme] not in (path, load_object(path)):
            yield (
                f"The Scrapy setting DOWNLOAD_HANDLERS replaces the handler for {scheme}, which "
                "holds the address guard. For pages that need a browser, set the watch's render."
            )


def _components(settings: BaseSettings, name: str) -> list[Any]:
    """The classes that are enabled, in their order."""
    try:
        orders = settings.get_component_priority_dict_with_base(name)
        enabled = [key for key in orders if orders[key] is not None]
        return [load_object(key) for key in sorted(enabled, key=orders.getfloat)]
    except (ImportError, NameError, TypeError, ValueError) as error:
        raise UsageError(f"The Scrapy setting {name} cannot be loaded: {error}.") from None
