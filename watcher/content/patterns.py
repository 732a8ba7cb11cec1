"""Regular expressions that are compiled at first use: a run that finds nothing needs none."""

import re
from typing import AnyStr, cast


class _Deferred:
    def __init__(self, source: str | bytes, flags: int) -> None:
        self._source, self._flags = source, flags

    def __getattr__(self, name: str) -> object:
        """Called once for each of the pattern's methods, which is then kept."""
        method = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, method)
        return method


def deferred(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """As `re.compile`.

    >>> deferred("a+", re.I).findall("Aa b a")
    ['Aa', 'a']
    """
    return cast("re.Pattern[AnyStr]", _Deferred(source, flags))


def caseless(source: str) -> re.Pattern[str]:
    return deferred(source, re.I)
