"""The address check itself. No test here opens a socket."""

import pytest

from watcher.config.parse import parse_settings
from watcher.config.trust import Trust, is_plainly_private, is_public

PRIVATE = """
    127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 224.0.0.1
    255.255.255.255 ::1 :: fe80::1%eth0 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::7f00:1 2002:c0a8:101::1
"""


@pytest.mark.parametrize("address", PRIVATE.split())
def test_an_address_off_the_open_internet_is_private(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220::1", "::ffff:93.184.216.34"])
def test_an_address_on_it_is_public(address):
    assert is_public(address)


def test_only_literals_and_localhost_are_private_without_a_look_up():
    hosts = ["localhost", "app.LOCALHOST.", "[::1]", "10.0.0.1", "intranet", "notlocalhost"]
    assert [is_plainly_private(host) for host in hosts] == [True] * 4 + [False] * 2


def test_the_operator_vouches_for_the_hosts_they_name():
    trust = Trust.of_operator(
        parse_settings(
            {
                "url": "http://www.wiki.test:81/",
                "allowed_hosts": "*.corp.test",
                "targets": [{"url": "http://10.0.0.5/"}],
                "proxy": "http://user:${PASSWORD}@proxy.test:3128",
                "notify": "mailto://example.test?smtp=mail.test",
            }
        )
    )
    named = ["wiki.test", "corp.test", "a.corp.test", "10.0.0.5", "proxy.test", "mail.test"]
    assert all(map(trust.allows, named))
    assert not any(map(trust.allows, ["a.wiki.test", "evilcorp.test", "10.0.0.6"]))
