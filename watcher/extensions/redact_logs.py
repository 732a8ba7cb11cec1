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
        self._redactor = redactor
        self._make_record = logging.getLogRecordFactory()
        if redactor:
            logging.setLogRecordFactory(self._redacted_record)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        run = cast(Any, crawler.spider).run
        variables = map(Secret, run.secrets.sent_values)
        return cls(Redactor([*run.documents.redactor.secrets, *variables]))

    def _redacted_record(self, *args: Any, **kwargs: Any) -> logging.LogRecord:
        record = self._make_record(*args, **kwargs)
        # A message that cannot be formatted is the handler's to report.
        with suppress(TypeError, ValueError, KeyError):
            if self._redactor.finds(message := record.getMessage()):
                record.msg, record.args = self._redactor.text(message), ()
        if record.exc_info:
            trace = record.exc_text or logging.Formatter().formatException(record.exc_info)
            record.exc_text = self._redactor.text(trace)
        return record
