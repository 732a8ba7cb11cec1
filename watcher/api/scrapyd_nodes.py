"""A client for one scrapyd node's HTTP API."""

import netrc
import os
from contextlib import suppress
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

import msgspec

from watcher.api.scrapyd_jobs import FEEDS, PROJECT, RESULTS, JobResult
from watcher.config.credentials import without_login
from watcher.download import http
from watcher.errors import UsageError, WatcherError
from watcher.urls import resolve

SPIDER = "watch"
PROBE_SECONDS = 10
# scrapyd starts a process to list the spiders when it is first asked to schedule one.
REQUEST_SECONDS = 60
MAX_REPLY_BYTES = 500_000_000


class NodeError(WatcherError):
    """The message is the rest of a sentence that starts with "The node URL"."""


class Node:
    """One scrapyd. scrapyd-client's own class has no time-outs, and cannot fetch items."""

    def __init__(self, typed: str) -> None:
        text = typed.strip()
        url = resolve("", text if "://" in text else f"http://{text}")
        if url is None:
            raise UsageError("A --node is not a web address; give one like http://host:6800.")
        self.url = without_login(url).rstrip("/")
        self._base = _with_credentials(url).rstrip("/")

    def probe(self) -> None:
        projects = self._call("listprojects.json", seconds=PROBE_SECONDS).get("projects", ())
        if PROJECT not in projects:
            raise NodeError(f"has no project {PROJECT!r}; run scrapyd-deploy for it")

    def schedule(self, arguments: dict[str, str]) -> str:
        form = urlencode({"project": PROJECT, "spider": SPIDER, **arguments}).encode()
        return str(self._call("schedule.json", body=form).get("jobid"))

    def is_busy_with(self, job: str) -> bool:
        state = self._call(f"status.json?{urlencode({'job': job})}").get("currstate")
        return state in ("pending", "running")

    def has_run(self, watch_id: str) -> bool:
        path = f"items/{PROJECT}/{FEEDS}/{watch_id}/summary.json"
        return self._request(path, method="HEAD").status == 200

    def result(self, job: str) -> JobResult | None:
        reply = self._request(f"items/{PROJECT}/{RESULTS}/{quote(job)}.json")
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(reply.body, type=JobResult)
        return None

    def log_url(self, job: str) -> str:
        return f"{self.url}/logs/{PROJECT}/{SPIDER}/{job}.log"

    def _call(self, path: str, **options: Any) -> dict[str, Any]:
        reply = self._request(path, **options)
        try:
            answer = msgspec.json.decode(reply.body, type=dict[str, Any])
        except msgspec.DecodeError:
            raise NodeError(f"does not answer as scrapyd does (HTTP {reply.status})") from None
        if answer.get("status") != "ok":
            last_line = (str(answer.get("message")).strip().splitlines() or [""])[-1]
            raise NodeError(f"refused the request ({last_line})")
        return answer

    def _request(
        self, path: str, seconds: float = REQUEST_SECONDS, **options: Any
    ) -> http.Response:
        headers = {"Content-Type": "application/x-www-form-urlencoded"} if "body" in options else {}
        try:
            reply = http.request(
                f"{self._base}/{path}",
                seconds=seconds,
                headers=headers,
                max_bytes=MAX_REPLY_BYTES,
                **options,
            )
        except http.HttpError as error:
            raise NodeError(f"is down: it {error}") from None
        if reply.status in (401, 403):
            raise NodeError("wants another user name and password; put them in its URL or ~/.netrc")
        return reply


def _with_credentials(url: str) -> str:
    """If the URL has no login, add one from scrapyd's environment variables or ~/.netrc."""
    parts = urlsplit(url)
    user, password = os.environ.get("SCRAPYD_USERNAME"), os.environ.get("SCRAPYD_PASSWORD", "")
    if not user:
        with suppress(OSError, netrc.NetrcParseError):
            user, _, password = netrc.netrc().authenticators(parts.hostname or "") or ("", "", "")
    if parts.username or not user:
        return url
    pair = f"{quote(user, safe='')}:{quote(password or '', safe='')}"
    return parts._replace(netloc=f"{pair}@{parts.netloc}").geturl()
