"""A run's changes as one message for a person, as long as the service allows."""

import html
import re
from collections.abc import Callable, Iterator
from enum import Enum
from functools import partial

from watcher.notify.focus import why_sent
from watcher.notify.messages import Detail, Notification
from watcher.notify.push import push_body
from watcher.records import Change, Summary
from watcher.report import markdown, wording
from watcher.report.entries import entries, most_important_first
from watcher.report.excerpts import change_excerpts
from watcher.report.headlines import headline
from watcher.report.html import change_html
from watcher.report.lines import Line
from watcher.report.safety import link_target, one_line, shortened, shown_url
from watcher.utils import count

# Characters of page text for each change, tried in turn. With 0 a change is only named.
TEXT_LENGTHS = (20_000, 5000, 2500, 1500, 800, 400, 200, 0)
_LENGTH_FOR_PARTS = 1500
_SHORT_FORM_BYTES = 500
_TRIAL = "This is a trial message from watcher. Changes will arrive here."
_MENTION = re.compile(r"(?<![^\W_])@|@(?=everyone|here|channel|all\b|room|[\d&])|<(?=[!#])", re.I)
# Signs that look alike, and mean nothing in HTML or in any chat's Markdown.
_NO_MARKUP = str.maketrans("<>*_~`[]|\\", "＜＞∗＿∼ˋ［］∣＼")
# A mail reader would decode "=?utf-8?q?...?=", and HTML "&lt;".
_ENCODED = re.compile(r"=(?=\?)|&(?=#?\w+;)")
_ADDRESS = re.compile(r"(https?://[^\s<>]+)")

Fits = Callable[[str], bool]
"""Whether the service has room for a text."""


class MessageFormat(Enum):
    TEXT = "text"
    MARKDOWN = "markdown"
    DISCORD = "discord"
    """Markdown in which a link's text cannot be an address."""
    HTML = "html"


def ranked(notification: Notification) -> list[Change]:
    return most_important_first(entries(_shown(notification)))


def title(notification: Notification, room: int, *, is_plain: bool) -> str:
    """For example "New: Exam timetable, and 2 more changes — uni".

    `is_plain` says that the service shows a title as it is. Few of the others escape one.
    """
    changes = ranked(notification)
    if not changes or notification.detail is not Detail.FULL:
        return one_line(_outcome(notification), room)
    more = f", and {count(len(changes) - 1, 'more change')}" if len(changes) > 1 else ""
    end = f"{more} — {notification.watch}"
    text = _without_mentions(headline(changes[0]))
    text = _ENCODED.sub("\\g<0>\u2060", text if is_plain else text.translate(_NO_MARKUP))
    return shortened(text, room - len(end)) + end if len(end) < room // 2 else shortened(text, room)


def _outcome(notification: Notification) -> str:
    summary = Summary(watch=notification.watch, run=notification.run, changes=_shown(notification))
    outcome = wording.outcome(summary) if notification.changes else "trial message"
    return f"{notification.watch}: {outcome}"


def body(
    notification: Notification,
    form: MessageFormat,
    fits: Fits,
    *,
    is_push: bool = False,
) -> str:
    """The longest text that fits. Try shorter excerpts, then only headlines, then fewer of them."""
    changes = ranked(notification)
    if not changes:
        return _TRIAL
    if notification.detail is not Detail.FULL:
        return _short_form(
            notification, changes if notification.detail is Detail.SHORT else [], form, fits
        )
    if is_push:
        why = why_sent(notification, changes[0])
        pushed = push_body(changes, why, partial(_lines, form), fits)
        return pushed or _single_line(changes, form, fits)
    for length in TEXT_LENGTHS:
        parts: list[str] = []
        any_cut = False
        for change in changes:
            parts.append(change_text(change, form, length))
            any_cut = any_cut or is_cut(change, length)
            if not fits(joined(parts, form, 0, any_cut)):
                break
        else:
            return joined(parts, form, 0, any_cut)
    while parts := parts[:-1]:
        if fits(text := joined(parts, form, len(changes) - len(parts), is_shortened=True)):
            return text
    return _single_line(changes, form, fits)


def signed(text: str, notification: Notification, form: MessageFormat) -> str:
    """For a service that has no titles, with the watch's name below the headlines."""
    return f"{text}\n\n{escaped(_outcome(notification), form)}"


def _lines(form: MessageFormat, texts: list[str], urls: list[str]) -> str:
    rows = [*(escaped(text, form) for text in texts), *(_address(url, form) for url in urls)]
    return _line_break(form).join(rows)


def _line_break(form: MessageFormat) -> str:
    return "  \n" if form is MessageFormat.MARKDOWN else "\n"


def _shown(notification: Notification) -> list[Change]:
    return sorted([*notification.changes, *notification.related], key=lambda each: each.cursor)


def _short_form(
    notification: Notification,
    changes: list[Change],
    form: MessageFormat,
    fits: Fits,
) -> str:
    """Where to read the changes, and links to the first few. It holds no text of the pages."""
    found = count(sum(not each.part_of for each in _shown(notification)), "change")
    text = escaped(
        f"Shortened: {found} in run {notification.run}. See: watcher changes {notification.watch}",
        form,
    )
    for url in dict.fromkeys(change.url for change in changes):
        longer = f"{text}\n\n{_address(url, form)}"
        if len(longer.encode()) > _SHORT_FORM_BYTES or not fits(longer):
            break
        text = longer
    return text


def is_cut(change: Change, length: int) -> bool:
    if length == 0:
        return not change.backfill
    return bool(change_excerpts(change, length)[1])


def joined(parts: list[str], form: MessageFormat, left_out: int, is_shortened: bool) -> str:
    if is_shortened:
        more = f", with {count(left_out, 'more change')} left out" if left_out else ""
        parts = [*parts, escaped(f"Shortened to fit{more}. The links lead to the pages.", form)]
    return "\n\n".join(parts)


def _single_line(changes: list[Change], form: MessageFormat, fits: Fits) -> str:
    """For services with very short messages, such as SMS."""
    first = changes[0]
    more = f", {len(changes) - 1:,} more" if len(changes) > 1 else ""
    for length in (80, 60, 40, 20, 0):
        name = shortened(headline(first), length) if length else wording.label(first)
        words = escaped(f"{name} (shortened{more})", form)
        if fits(text := f"{words} {_address(first.url, form)}"):
            break
    return text


def change_text(change: Change, form: MessageFormat, length: int) -> str:
    if change.backfill:
        return escaped(headline(change), form)
    if form is MessageFormat.HTML and length:
        return f"<h2>{html.escape(headline(change))}</h2>\n{change_html(change, length)}"
    pages, more = wording.listed_pages(change) if length else ([], "")
    said = filter(None, [headline(change), wording.context(change) if length else ""])
    rows = [_lines(form, list(said), pages or [change.url])]
    if length:
        rows += [escaped(row, form) for row in (more, *_details(change, length)) if row]
        rows += _part_rows(change, form, length)
    return _line_break(form).join(rows)


def _part_rows(change: Change, form: MessageFormat, length: int) -> Iterator[str]:
    """A short message has room only to count the parts."""
    parts, more = wording.listed_parts(change)
    if parts:
        yield escaped(wording.parts_heading(change), form)
    if length >= _LENGTH_FOR_PARTS:
        for part in parts:
            name = escaped(f"• {wording.part_name(part)}", form)
            yield f"{name} {_address(part.to or part.url, form)}"
        if more:
            yield escaped(more, form)


def _details(change: Change, length: int) -> Iterator[str]:
    if change.to:
        yield f"Now at {shown_url(change.to)}"
    yield wording.note(change)
    for excerpt in change_excerpts(change, length)[0]:
        if excerpt.heading:
            yield f"In {excerpt.heading}"
        excerpt = excerpt.without_headers()
        if excerpt.columns:
            yield f"Columns: {excerpt.columns}"
        for label, lines in excerpt.sides():
            texts = [_plain_text(line) for line in lines]
            if len(texts) == 1:
                yield f"{label}: {texts[0]}"
            else:
                yield f"{label}:"
                yield from (f"• {text}" for text in texts)


def _plain_text(line: Line) -> str:
    text = " | ".join("".join(span.text for span in cell) for cell in line.cells)
    return one_line(text.replace("\n", " — ") if line.kind == "item" else text)


def _without_mentions(text: str) -> str:
    # Odd pieces are addresses, which a word joiner would break.
    return "".join(
        piece.replace("@", "%40") if index % 2 else _MENTION.sub("\\g<0>\u2060", piece)
        for index, piece in enumerate(_ADDRESS.split(text))
    )


def escaped(text: str, form: MessageFormat) -> str:
    if form is MessageFormat.HTML:
        return f"<p>{html.escape(text)}</p>"
    text = _without_mentions(text)
    if form is MessageFormat.TEXT:
        return text
    # Chat services do not decode "&lt;".
    return re.sub(r"(\\.)|&lt;", lambda found: found[1] or "\\<", markdown.paragraph(text))


def _address(url: str, form: MessageFormat) -> str:
    target = link_target(url).replace("@", "%40")
    if form is MessageFormat.HTML:
        return f'<p><a href="{html.escape(target)}">{html.escape(shown_url(url))}</a></p>'
    if form is MessageFormat.DISCORD and target:
        return f"<{target}>"
    return markdown.address(target) if form is MessageFormat.MARKDOWN else target
