"""Proxies that cannot be used, and servers with an old TLS."""

import json
import socket
import ssl
import threading
from contextlib import suppress

import pytest
import tlslite
import trustme
from tlslite.constants import ExtensionType
from tlslite.messages import ServerHello

from tests.support.site import page


@pytest.fixture
def secure_url(site):
    """Nothing gets as far as this address."""
    return site.url().replace("http:", "https:")


def test_an_https_proxy_is_refused_when_it_is_set(site, watcher):
    proxy = f"https://me:hunter2@127.0.0.1:{site.port}"
    watcher.create(site.url())
    for command in (("create", site.url("/a")), ("edit", "w")):
        done = watcher(*command, "--set", f"proxy={proxy}")
        assert (done.code, "give an http:// proxy" in done.err) == (2, True), done.err
        assert "hunter2" not in done.err
    (watcher.folder / "jobs").write_text(f"name: job\nurl: {site.url()}\nhttp_proxy: {proxy}")
    assert "the watch is paused" in watcher("import", "jobs").out


@pytest.mark.parametrize(
    ("settings", "variable", "kind"),
    [
        ({"proxy": "${VIA}"}, "VIA", "https"),
        ({}, "HTTPS_PROXY", "https"),
        ({}, "HTTPS_PROXY", "socks5"),
    ],
)
def test_a_proxy_from_the_environment_that_cannot_be_used_is_named(
    site, secure_url, watcher, settings, variable, kind
):
    watcher.env[variable] = f"{kind}://me:hunter2@127.0.0.1:{site.port}"
    watcher.create(secure_url, **settings)
    ran = watcher.run()
    assert (ran.code, site.hits) == (3, [])
    assert f"{kind}:// proxy in {'proxy' if settings else variable}" in ran["error"]
    assert "hunter2" not in json.dumps(ran)


def test_https_proxy_with_no_scheme_is_an_http_proxy(secure_url, make_site, watcher, monkeypatch):
    proxy = make_site()
    handler = proxy._server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_CONNECT", handler.do_GET, raising=False)
    watcher.env["HTTPS_PROXY"] = f"127.0.0.1:{proxy.port}"
    watcher.create(secure_url)
    assert "the proxy refused" in watcher.run()["error"]
    assert {hit.method for hit in proxy.hits} == {"CONNECT"}


def test_a_stored_watch_with_an_https_proxy_opens_and_can_be_edited(site, secure_url, watcher):
    site["/"] = page("Home")
    watcher.create(secure_url)
    watcher.query("UPDATE watches SET settings = json_set(settings, '$.proxy', ?)", secure_url)
    assert watcher("show", "w").code == 0
    assert watcher.edit(timeout=9, proxy=secure_url).settings["timeout"] == 9
    assert "give an http:// proxy" in watcher.run()["error"]
    watcher.edit(url=site.url(), proxy=None)
    assert watcher.run().code == 0


@pytest.fixture
def old_server(tmp_path, monkeypatch):
    """Makes a TLS 1.2 server without RFC 5746, which OpenSSL cannot be made to be."""
    create = ServerHello.create

    def without_renegotiation_info(self, *arguments, **options):
        create(self, *arguments, **options)
        kept = (e for e in self.extensions or () if e.extType != ExtensionType.renegotiation_info)
        self.extensions = list(kept) or None
        return self

    def serve(chain, key):
        settings = tlslite.HandshakeSettings()
        settings.maxVersion, settings.versions = (3, 3), [(3, 3)]
        body = page("Home").encode()
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nConnection: close\r\n"
        with suppress(OSError):
            while True:
                client, _ = listener.accept()
                with client, suppress(OSError, tlslite.TLSError):
                    tls = tlslite.TLSConnection(client)
                    tls.handshakeServer(certChain=chain, privateKey=key, settings=settings)
                    tls.read()
                    tls.write(head + b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
                    tls.close()

    def make(name):
        authority = trustme.CA()
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        issued, chain = authority.issue_cert(name), tlslite.X509CertChain()
        chain.parsePemList(issued.cert_chain_pems[0].bytes().decode())
        key = tlslite.parsePEMKey(issued.private_key_pem.bytes().decode(), private=True)
        threading.Thread(target=serve, args=(chain, key), daemon=True).start()
        return listener.getsockname(), str(tmp_path / "ca.pem")

    monkeypatch.setattr(ServerHello, "create", without_renegotiation_info)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield make
        listener.shutdown(socket.SHUT_RDWR)


def test_a_server_without_rfc_5746_is_read_if_its_certificate_is_trusted(old_server, watcher):
    (host, port), bundle = old_server("127.0.0.1")
    strict = ssl.create_default_context(cafile=bundle)
    with socket.create_connection((host, port)) as raw, pytest.raises(ssl.SSLError, match="LEGACY"):
        strict.wrap_socket(raw, server_hostname=host)
    watcher.create(f"https://{host}:{port}/", crawl_mode="links")
    assert "certificate is not trusted" in watcher.run()["error"]
    watcher.edit(ca_bundle=bundle)
    assert watcher.run()["pages_ok"] == 1


def test_such_a_server_must_have_a_certificate_for_its_own_name(old_server, watcher):
    (host, port), bundle = old_server("example.edu")
    watcher.create(f"https://{host}:{port}/", crawl_mode="links", ca_bundle=bundle)
    assert "certificate is not trusted" in watcher.run()["error"]
    watcher.edit(verify_tls=False)
    assert watcher.run()["pages_ok"] == 1
