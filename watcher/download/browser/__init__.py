"""Pages that JavaScript builds. Playwright is not imported until one is met."""

import shutil

OR_DO_WITHOUT = ", or set render to never"
_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")


def browsers_on_path() -> list[str]:
    return list(dict.fromkeys(filter(None, map(shutil.which, _PROGRAMS))))


class BrowserError(Exception):
    """The browser is at fault and the site is not. The message says how to mend it."""


class NoBrowserError(BrowserError):
    """None is installed, or it does not start."""


class Navigated(Exception):
    """The page's script went to another page."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url
