"""TLS, proxies, and servers that are old or sloppy."""

import json
import select
import socket
import ssl
import threading
from contextlib import suppress

import pytest
import tlslite
import trustme
from tlslite.constants import ExtensionType
from tlslite.messages import ServerHello

from tests.support.site import Reply, page, redirect


@pytest.fixture
def secure_url(site):
    """Nothing gets as far as this address."""
    return site.url().replace("http:", "https:")


@pytest.fixture
def tls_site(make_site, tmp_path):
    authority = trustme.CA()

    def make(name):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(name).configure_cert(context)
        authority.cert_pem.write_to_path(tmp_path / "ca.pem")
        site = make_site(tls=context)
        site.fill("/a")
        return site, str(tmp_path / "ca.pem")

    return make


def test_a_certificate_must_be_trusted(tls_site, watcher):
    site, bundle = tls_site("127.0.0.1")
    watcher.create(site.url())
    ran = watcher.run()
    assert (ran.code, site.hits) == (3, [])
    assert "ca_bundle" in ran["error"]
    watcher.edit(ca_bundle=bundle)
    assert watcher.run()["pages_ok"] == 2


def test_a_certificate_for_another_name_is_refused_unless_verify_tls_is_off(tls_site, watcher):
    site, bundle = tls_site("example.edu")
    watcher.create(site.url(), ca_bundle=bundle)
    ran = watcher.run()
    assert (ran.code, site.hits) == (3, [])
    assert "certificate" in ran["error"]
    watcher.edit(verify_tls=False)
    assert watcher.run()["pages_ok"] == 2


def test_every_request_goes_through_the_proxy(site, make_site, watcher):
    proxy = make_site()
    proxy[site.url()], proxy[site.url("/b")] = page("Home", to=["/a"]), page("B")
    proxy[site.url("/a")] = redirect("/b")
    ran = watcher.baseline(site.url(), proxy=proxy.origin.replace("//", "//user:word@"))
    assert (ran["pages_ok"], site.hits) == (2, [])
    assert proxy.asked_for(site.url("/robots.txt"))
    assert {hit.headers["proxy-authorization"] for hit in proxy.hits} == {"Basic dXNlcjp3b3Jk"}


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_https_is_tunnelled_through_the_proxy(tls_site, make_site, watcher, monkeypatch, scheme):
    def tunnel(hit):
        with socket.create_connection(("127.0.0.1", site.port)) as upstream:
            client = hit.handler.connection
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
            while True:
                for source in select.select([client, upstream], [], [])[0]:
                    if not (data := source.recv(65536)):
                        return
                    (upstream if source is client else client).sendall(data)

    site, bundle = tls_site("127.0.0.1")
    proxy = tls_site("127.0.0.1")[0] if scheme == "https" else make_site()
    handler = proxy._server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_CONNECT", handler.do_GET, raising=False)
    proxy.fallback = tunnel
    address = proxy.origin.replace("//", "//user:word@")
    assert watcher.baseline(site.url(), proxy=address, ca_bundle=bundle)["pages_ok"] == 2
    assert {hit.method for hit in proxy.hits} == {"CONNECT"}
    assert {hit.headers["proxy-authorization"] for hit in proxy.hits} == {"Basic dXNlcjp3b3Jk"}
    assert not [hit for hit in site.hits if "proxy-authorization" in hit.headers]


def test_a_socks_proxy_from_the_environment_is_named(site, secure_url, watcher):
    watcher.env["HTTPS_PROXY"] = f"socks5://me:hunter2@127.0.0.1:{site.port}"
    watcher.create(secure_url)
    ran = watcher.run()
    assert (ran.code, site.hits) == (3, [])
    assert "socks5:// proxy in HTTPS_PROXY" in ran["error"]
    assert "hunter2" not in json.dumps(ran)


def test_https_proxy_with_no_scheme_is_an_http_proxy(secure_url, make_site, watcher, monkeypatch):
    proxy = make_site()
    handler = proxy._server.RequestHandlerClass
    monkeypatch.setattr(handler, "do_CONNECT", handler.do_GET, raising=False)
    watcher.env["HTTPS_PROXY"] = f"127.0.0.1:{proxy.port}"
    watcher.create(secure_url)
    assert "the proxy refused" in watcher.run()["error"]
    assert {hit.method for hit in proxy.hits} == {"CONNECT"}


def test_an_https_proxy_carries_http_pages_if_it_is_trusted(site, tls_site, watcher):
    proxy, bundle = tls_site("127.0.0.1")
    proxy[site.url()] = page("Home")
    watcher.create(site.url(), proxy=proxy.origin)
    assert ("certificate is not trusted" in watcher.run()["error"], proxy.hits) == (True, [])
    watcher.edit(ca_bundle=bundle)
    assert (watcher.run()["pages_ok"], site.hits) == (1, [])


def test_sloppy_answers_that_browsers_read_are_read(site, watcher):
    ok, body = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n", page("Fees").encode()
    length = b"Content-Length: %d\r\n" % len(body)
    chunks = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n" % (len(body), body)
    answers = {
        "/no-colon": ok + b"Powered by us\r\n\r\n" + body,
        "/two-lengths": ok + length * 2 + b"\r\n" + body,
        "/length-and-chunks": ok + length + chunks,
        "/past-its-length": ok + length + b"\r\n" + body + b"<!-- cached -->",
        "/bare-newlines": ok.replace(b"\r", b"") + b"\n" + body,
        "/early-hints": b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\n" + ok + b"\r\n" + body,
    }
    site.fallback = lambda hit: hit.handler.wfile.write(answers.get(hit.path, b"")) and None
    targets = [{"url": site.url(path)} for path in answers]
    assert watcher.baseline(targets=targets, obey_robots=False)["pages_ok"] == len(answers)


def test_a_long_header_arrives_unaltered(site, watcher):
    etag = '"' + "\xe9 tag" * 5000 + '"'
    site["/"] = Reply(page("Home"), headers={"ETag": etag})
    watcher.baseline(site.url())
    watcher.run()
    assert site.asked_for("/")[-1].headers["if-none-match"] == etag


def test_a_download_is_hung_up_on(tls_site, watcher):
    def film(hit):
        hit.handler.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: video/mp4\r\n\r\n")
        with suppress(OSError):
            while not site.closing.wait(0.01):
                hit.handler.wfile.write(b"frame")
        hung_up.set()

    (site, bundle), hung_up = tls_site("127.0.0.1"), threading.Event()
    site.fill("/film", "/later")
    site["/film"] = film
    site["/later"] = lambda hit: page("Later") if hung_up.wait(20) else 500
    ran = watcher.baseline(site.url(), ca_bundle=bundle)
    assert (ran["pages_ok"], ran["pages_failed"]) == (2, 0)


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
