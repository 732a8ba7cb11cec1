"""Whether two hosts belong to the same registered domain."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tldextract import TLDExtract


def share_a_domain(host: str, other: str) -> bool:
    """The public suffix list is slow to load, so it is used only if the last two labels match."""
    if host.split(".")[-2:] != other.split(".")[-2:]:
        return host.removeprefix("www.") == other.removeprefix("www.")
    return host == other or _domain_of(host) == _domain_of(other)


@lru_cache(maxsize=1024)
def _domain_of(host: str) -> str:
    """An IP address, or a name with no public suffix, counts as its own domain."""
    return suffix_list()(host).top_domain_under_public_suffix or host.removeprefix("www.")


@cache
def suffix_list() -> TLDExtract:
    from tldextract import TLDExtract

    return TLDExtract(cache_dir=None, suffix_list_urls=(), include_psl_private_domains=True)
