"""Keeps a run's secrets out of the log, whichever library writes to it."""

import logging
from contextlib import suppress
from typing import Any, Self, cast

from scrapy.crawler import Crawler

from watcher.config.credentials import Secret
from watcher.config.redaction import Redactor


class RedactLogs:
    """Works on each record as it is made, so that it holds for every handler."""

    def __init__(self, redactor: Redactor) -> None:
        if not redactor:
            return
        # All runs share one factory. One around another would end at the limit on recursion.
        factory = logging.getLogRecordFactory()
        if not isinstance(factory, _RedactingFactory):
            factory = _RedactingFactory()
            logging.setLogRecordFactory(factory)
        if all(each.secrets != redactor.secrets for each in factory.redactors):
            factory.redactors.append(redactor)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = cast(Any, crawler.spider).run
        variables = map(Secret, run.secrets.sent_values)
        return cls(Redactor([*run.documents.redactor.secrets, *variables]))


class _RedactingFactory:
    def __init__(self) -> None:
        self.redactors: list[Redactor] = []
        """Those of ended runs too, since a connection may still log after its run."""
        self._make_record = logging.getLogRecordFactory()

    def __call__(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self._make_record(*args, **kwargs)
        # A message that cannot be formatted is the handler's to report.
        with suppress(TypeError, ValueError, KeyError):
            message = record.getMessage()
            if (shown := self._redacted(message)) != message:
                record.msg, record.args = shown, ()
        if record.exc_info:
            trace = record.exc_text or logging.Formatter().formatException(record.exc_info)
            record.exc_text = self._redacted(trace)
        return record

    def _redacted(self, text: str) -> str:
        for redactor in self.redactors:
            text = redactor.text(text)
        return text
