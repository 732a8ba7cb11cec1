"""How a rendering can end, other than with a page or a refusal."""


class BrowserTrouble(Exception):
    """The browser is at fault and the site is not. The message names the mend."""


class Navigated(Exception):
    """The page's script went to another page."""

    def __init__(self, url: str) -> None:
        super().__init__(url)
        self.url = url
