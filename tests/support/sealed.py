"""A store with versions, written by the store's own functions without a crawl."""

from hashlib import sha256

from watcher import create_watch
from watcher.config.schema import Settings
from watcher.discovery.targets import site_request
from watcher.provenance.sealing import seal
from watcher.records import Capture, Check, Page, Reply
from watcher.store import captures, pages, versions
from watcher.store.database import Store
from watcher.urls import page_key

SITE = "https://example.edu"


def new_store(path, watch="w"):
    create_watch(f"{SITE}/", {"id": watch}, db=path)
    return Store(path)


def record(store, day, bodies, *, watch="w", sealed=True):
    """One run on that day of January 2027, in which each path had the given body."""
    at = f"2027-01-{day:02}T06:00:00Z"
    known = {page.url: page for page in pages.load(store, watch)}
    writer = captures.CaptureWriter(store, watch)
    for path, body in bodies.items():
        url, digest = SITE + path, sha256(body).hexdigest()
        capture = Capture(
            writer.next_id(), day, url, at, digest, "text/html", request=site_request(Settings())
        )
        writer.add(
            capture,
            Reply(
                url=url,
                status=200,
                headers=(),
                body=body,
                redirects=(),
                is_download=False,
                rendered=False,
                built_from=(),
            ),
        )
        writer.flush()
        with store.transaction():
            page = pages.save(
                store, watch, known.get(url) or Page(key=page_key(url), url=url, title=path)
            )
            versions.add(store, watch, [(page, Check(run=day, capture=capture))])
    return seal(store, watch, at) if sealed else None


def history(path):
    """Versions 1, 3, 4 and 6 are of /fees, and 2 and 5 of /news. The seals are 2, 3, 5 and 6."""
    store = new_store(path)
    record(store, 1, {"/fees": b"Fee: 100", "/news": b"No news"})
    record(store, 2, {"/fees": b"Fee: 200"})
    record(store, 3, {"/fees": b"Fee: 300", "/news": "Caf\xe9 \0".encode("latin-1")})
    record(store, 4, {"/fees": b"Fee: 400"})
    return store
