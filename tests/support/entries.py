"""Writes small feeds and calendars."""


def item(title, more="", guid=None):
    guid = f'<guid isPermaLink="false">{guid or title}</guid>'
    return f"<item><title>{title}</title>{guid}{more}</item>"


def rss(*items, head=""):
    names = 'xmlns:slash="http://purl.org/rss/1.0/modules/slash/" xmlns:job="urn:jobs"'
    channel = f"<channel><title>News</title>{head}{''.join(items)}</channel>"
    return f'<?xml version="1.0"?><rss version="2.0" {names}>{channel}</rss>'


def event(title, start="20970503T090000Z", *lines, uid=None):
    start = f"DTSTART{':' * start[0].isdigit()}{start}"
    own = (f"UID:{uid or title}", f"SUMMARY:{title}", start, *lines)
    return "\r\n".join(("BEGIN:VEVENT", *own, "END:VEVENT"))


def calendar(*parts):
    return "\r\n".join(("BEGIN:VCALENDAR", "VERSION:2.0", *parts, "END:VCALENDAR", ""))
