"""A page that a run has read, with what is needed to judge it."""

from dataclasses import replace
from typing import NamedTuple

from watcher.records import Capture, Evidence, Page
from watcher.verdicts.languages import in_language_of
from watcher.verdicts.policy import Policy


class PageRead(NamedTuple):
    page: Page
    capture: Capture
    evidence: Evidence

    def in_its_language(self, policy: Policy) -> "PageRead":
        page = in_language_of(self.page, self.capture, policy.loader)
        if page is self.page:
            return self
        evidence = replace(self.evidence, marks=page.state.marks, replaced=(), candidate=None)
        return PageRead(page, self.capture, evidence)
