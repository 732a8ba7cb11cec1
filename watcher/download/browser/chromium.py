"""Finding and starting a Chromium that has no network of its own."""

from __future__ import annotations

import os
import shutil
from itertools import product

from playwright.async_api import Browser, Error
from scrapy_playwright.provider import PlaywrightBrowserProvider  # type: ignore[import-untyped]

from watcher.download.browser.outcomes import BrowserTrouble

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
LAUNCH_MILLISECONDS = 30_000

_ARGUMENTS = (
    # Numeric addresses go through the resolver too, so whatever is not intercepted fails.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-gpu",
)
_MEND = "install Chromium with `playwright install --with-deps chromium` or put one on PATH"


class ChromiumProvider(PlaywrightBrowserProvider):  # type: ignore[misc]
    """Playwright's own Chromium, else one on PATH; sandboxed where the system allows it."""

    async def launch_browser(self) -> Browser:
        on_path = list(dict.fromkeys(filter(None, map(shutil.which, PROGRAMS))))
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        is_found = bool(on_path)
        for program, sandbox in product([None, *on_path], [False] if is_root else [True, False]):
            try:
                browser: Browser = await self.browser_type.launch(
                    executable_path=program,
                    args=_ARGUMENTS,
                    chromium_sandbox=sandbox,
                    timeout=LAUNCH_MILLISECONDS,
                    handle_sigint=False,
                )
            except Error as error:
                is_found |= "doesn't exist" not in error.message
            else:
                return browser
        cause = "the browser does not start" if is_found else "no browser was found"
        raise BrowserTrouble(f"{cause}; {_MEND}, or set render to never")
