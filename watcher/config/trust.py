"""What a watch may do beyond reading public pages. Only the operator grants it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from urllib.parse import parse_qs, urlsplit

from msgspec import Struct

from watcher.config.checks import PLACEHOLDER, HostRule
from watcher.config.schema import Settings, receivers

_NAT64 = IPv6Network("64:ff9b::/96")
_UNICAST_V6 = IPv6Network("2000::/3")


class Trust(Struct, frozen=True, omit_defaults=True):
    private_hosts: tuple[str, ...] = ()
    """Hosts that it may reach even at a private address. `*.name` is also all below it."""
    environment: bool = False
    """Whether `${NAME}` may be read."""

    @classmethod
    def of_operator(cls, named: Settings) -> Trust:
        return cls(named_hosts(named), environment=True)

    def __or__(self, other: Trust) -> Trust:
        hosts = tuple(sorted({*self.private_hosts, *other.private_hosts}))
        return Trust(hosts, self.environment or other.environment)

    def within(self, settings: Settings) -> Trust:
        """Without the hosts that the settings no longer name."""
        named = named_hosts(settings)
        return Trust(tuple(h for h in self.private_hosts if h in named), self.environment)

    def allows(self, host: str) -> bool:
        name = plain_host(host)
        return any(
            name == trusted or (trusted.startswith("*.") and f".{name}".endswith(trusted[1:]))
            for trusted in self.private_hosts
        )


def plain_host(host: str) -> str:
    return host.lower().strip("[]").rstrip(".").removeprefix("www.")


def named_hosts(settings: Settings) -> tuple[str, ...]:
    urls = [settings.url, settings.proxy, *(target.url for target in settings.targets)]
    urls += [settings.heartbeat_url, *(receiver.url for receiver in receivers(settings))]
    urls += [settings.login.url] if settings.login else []
    hosts = {host for url in urls if url for host in hosts_in(url)}
    for rule in map(HostRule.parse, settings.allowed_hosts):
        hosts.add(f"*.{rule.host}" if rule.subdomains else plain_host(rule.host))
    return tuple(sorted(hosts))


def hosts_in(url: str) -> Iterator[str]:
    """The host of an address, and the mail server that a receiver's address may name."""
    with suppress(ValueError):
        parts = urlsplit(PLACEHOLDER.sub("0", url))
        servers = parse_qs(parts.query).get("smtp", []) if parts.scheme.startswith("mail") else []
        yield from (plain_host(host) for host in (parts.hostname, *servers) if host and host != "0")


def is_public(address: str) -> bool:
    """Whether an IP address is one of the open internet, however it is wrapped."""
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        wrapped = IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if wrapped:
            return is_public(str(wrapped))
        if ip not in _UNICAST_V6:
            return False
    return ip.is_global and not ip.is_multicast


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def is_plainly_private(host: str) -> bool:
    """What can be told of a host without looking it up."""
    name = plain_host(host)
    try:
        return not is_public(name)
    except ValueError:
        return f".{name}".endswith(".localhost")
