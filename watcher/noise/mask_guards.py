"""What shows a span to be content, though a mask's pattern matches it."""

import re
from typing import NamedTuple

from watcher.content.patterns import caseless, deferred
from watcher.noise.ages import find_ages
from watcher.noise.cldr import YEAR
from watcher.noise.dates import SCHEDULED, days_in
from watcher.noise.masked import LONGEST_LABEL, Surroundings
from watcher.noise.phrases import links_a_document, word_count
from watcher.noise.request_time import Times
from watcher.noise.time_rules import capture_days
from watcher.records import BlockKind

_HISTORY = caseless(
    r"\b(?:found(?:ed)?|establish|built|born|began|opened|started|(?:ge)?gründ|erbaut|eröffnet"
    r"|fond[éae]|créée?|construi|fund[aó]|opgericht)|\b(?:[2-9]\d|\d{3})\b"
)
_TIMED = caseless(rf"{SCHEDULED}|duration|record|winner|finish|length|best")
_SCHEDULED = caseless(rf"{SCHEDULED}|\bdate\b")
_SENTENCE_GOES_ON = caseless(r" [^\W\d][^|·•.]*[.!।]")
_LAST_WORDS = deferred(r"(?:[^\W\d]+[ '’])+$")
_THE_PAGE = caseless(r"pag(?:e|ina)|página|s[ei]+te\b|do[ck]ument|arti[ck]|\bpost|publi|\bbuilt")
# Said of a date, these mean that it was moved. "Last changed" is said of a text.
_CHANGED = caseless(r"revised|modified|modifiée?|modifica\b|geändert|gewijzigd|修改")
_LATEST = caseless(r"last|latest|zuletzt|letzte|derni|[úu]ltim|laatst|最[終后後]")
_CODE = deferred(r"<(code|kbd|samp|tt)\b[^>]*>(.*?)</\1>", re.S)
_THOUSANDS = deferred(r"(?<![\d.,])[1-9]\d*(?:[., ']?000)+(?![\d.,]\d|\d)")
_SHORT_WORD = deferred(r" [a-z]{2,5} \d{4}\b")
_DIGEST_LENGTHS = (32, 40, 64, 96, 128)


class Span(NamedTuple):
    text: str
    lead: str = ""
    """The text just before it."""
    rest: str = ""
    """The text just after it."""

    @property
    def subject(self) -> str:
        """The words before it, if it carries on their sentence and they do not mean the page."""
        words = _LAST_WORDS.search(self.lead) if self.text[:1].islower() else None
        return words[0] if words and not _THE_PAGE.search(words[0] + self.text) else ""


def is_a_moved_date(around: Surroundings, span: Span) -> bool:
    """A stamp is about the page. "Der Termin wurde geändert: …" is about something else."""
    if not span.subject or around.block.owner or _LATEST.match(span.text):
        return False
    return bool(_CHANGED.match(span.text) or _SCHEDULED.search(span.subject))


def is_after_the_capture(old: Span, new: Span, times: Times | None) -> bool:
    """A stamp is of the past. One that says "last updated" is believed even so."""
    if not times or _LATEST.match(new.text) or not (new.subject or _CHANGED.match(new.text)):
        return False
    today = max(day for _, days in capture_days(times) for day in days)
    days = [day for day in days_in(new.text) if day[1] <= 12]
    return bool(days) and all((year or 0, month, day) > today for year, month, day in days)


def is_about_a_product(around: Surroundings, span: Span) -> bool:
    """As a changelog's heading is, or "Fixed in commit …", or "Orders processed in 5 seconds"."""
    return around.block.level > 0 or (word_count(span.subject) > 0 and not span.text[0].isdigit())


def is_no_age(around: Surroundings, span: Span) -> bool:
    """Many languages have one word for "ago" and "before", and "20 years ago" may be a fact."""
    text = around.block.text
    if any(age.step == YEAR for age in find_ages(span.text)):
        return word_count(text) > 6 or _HISTORY.search(text) is not None
    if span.text.lower().endswith(("ago", "now")) or not _SENTENCE_GOES_ON.match(span.rest):
        return False
    return word_count(text) - word_count(span.text) > 2


def is_timed(around: Surroundings, span: Span) -> bool:
    return len(around.label) <= LONGEST_LABEL and _TIMED.search(around.label) is not None


def is_year_of_a_statement(around: Surroundings, span: Span) -> bool:
    """As in "© Hill College. Fees for 2027"."""
    if re.match(r"\d", span.text):
        return (
            "©" not in span.text and _SHORT_WORD.search(span.lead[-7:] + span.text[:4]) is not None
        )
    return not span.text.startswith(("©", "(", "C", "c")) and bool(_SHORT_WORD.search(span.text))


def is_allowance(around: Surroundings, span: Span) -> bool:
    """With no file beside it, "100 downloads" is what a plan allows."""
    return "downloads" in span.text.lower() and not links_a_document(around.block)


def are_round(old: Span, new: Span, times: Times | None) -> bool:
    """A count does not go from 10,000 to 5,000, but a plan's limit does."""
    return all(_THOUSANDS.search(each.text) for each in (old, new))


def is_in_code(around: Surroundings, span: Span) -> bool:
    """What is set as code is there to be copied. JSON, XML and plain text are not set at all."""
    block = around.block
    if block.kind is BlockKind.CODE and block.slot and not block.owner:
        return span.text in block.text
    return any(span.text in code for _, code in _CODE.findall(block.markup))


def is_published(around: Surroundings, span: Span) -> bool:
    """An identifier in code or under a column's heading, or a key or a checksum."""
    return is_in_code(around, span) or bool(around.block.header) or around.has_checksum_label


def is_checksum(around: Surroundings, span: Span) -> bool:
    block = around.block
    is_alone = block.kind in (BlockKind.CODE, BlockKind.ROW) or span.text == block.text
    may_be_one = is_alone or around.heading is None
    return (len(span.text) in _DIGEST_LENGTHS and may_be_one) or is_published(around, span)
