"""Finds the login form on a page, and knows it when it is shown again."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from scrapy.http import Response, TextResponse

from watcher.config.credentials import is_secret_name
from watcher.discovery.logout import logout_links
from watcher.download.context import Refused
from watcher.download.login.credentials import unusable
from watcher.noise.walls import is_wall_address
from watcher.urls import resolve

_BUTTONS = ("submit", "button", "image", "reset")
_NOT_TYPED = (*_BUTTONS, "hidden", "checkbox", "radio")


@dataclass(frozen=True)
class Form:
    element: Any
    types: dict[str, str]
    """The type of each field, by its name, or by its id if it has no name."""
    action: str

    @property
    def passwords(self) -> set[str]:
        return {name for name, kind in self.types.items() if kind == "password"}

    @property
    def typed(self) -> set[str]:
        return {name for name, kind in self.types.items() if kind not in _NOT_TYPED}

    def is_like(self, other: "Form") -> bool:
        """A newsletter's form may ask for the same e-mail address as a login's first page."""
        is_same_place = urlsplit(self.action).path == urlsplit(other.action).path
        is_same = (self.typed, self.passwords) == (other.typed, other.passwords)
        return is_same and (is_same_place or bool(self.passwords))


def forms_of(page: Response) -> list[Form]:
    """Fields outside any form count as one more, which only a script can send."""
    if not isinstance(page, TextResponse) or page.selector.type != "html":
        return []
    fields = "*[self::input or self::select or self::textarea]"
    groups = [(form.root, form.xpath(f".//{fields}")) for form in page.xpath("//form")]
    groups.append((None, page.xpath(f"//{fields}[not(ancestor::form)]")))
    forms = []
    for element, inputs in groups:
        named = ((each.attrib.get("name") or each.attrib.get("id"), each) for each in inputs)
        types = {name: each.attrib.get("type", "").lower() for name, each in named if name}
        action = "" if element is None else element.get("action", "")
        if types:
            forms.append(Form(element, types, resolve(page.url, action) or ""))
    return forms


def choose(page: Response, names: Collection[str]) -> Form | None:
    """The form with most of the fields. One for signing up asks for more, or posts elsewhere."""

    def fit(form: Form) -> tuple[int, ...]:
        has, lacks = len(form.types.keys() & names), len(form.typed.difference(names))
        return has, len(form.passwords) == 1, -lacks, is_wall_address(form.action)

    forms = (form for form in forms_of(page) if form.passwords or form.typed.intersection(names))
    return max(forms, key=fit, default=None)


def values_for(form: Form, fields: Mapping[str, str], unsent: Collection[str]) -> dict[str, str]:
    """A form that asks for no password may leave the other fields to the next page."""
    missing = [name for name in unsent if name not in form.types]
    takes_secret = form.passwords or any(map(is_secret_name, form.typed.intersection(fields)))
    if takes_secret and missing:
        raise lacking(missing, [form])
    if form.passwords and form.passwords.isdisjoint(fields):
        raise unusable(f"the login form asks for {_listed(form.passwords)}, which fields lacks")
    return {name: value for name, value in fields.items() if name in form.types}


def lacking(missing: Collection[str], forms: Collection[Form]) -> Refused:
    names = {n for form in forms for n, kind in form.types.items() if kind not in _BUTTONS}
    has = f"it has {_listed(names)}" if names else "the page shows no form"
    return unusable(f"the login form has no field {_listed(missing)}; {has}")


def _listed(names: Collection[str]) -> str:
    return ", ".join(repr(name[:60]) for name in sorted(names)[:20])


def needs_script(form: Form) -> bool:
    """Whether sending the form as it is served cannot work."""
    element = form.element
    return element is None or element.method != "POST" or not form.action


def has_script(form: Form, page: TextResponse) -> bool:
    """Whether a script seems to take part in sending the form, or to fill a hidden field."""
    scripts = " ".join(page.xpath("//script/text()").getall())
    empty = form.element.xpath(".//input[@type='hidden'][not(@value) or @value='']")
    names = (name for each in empty for name in (each.get("name"), each.get("id")) if name)
    return bool(
        form.element.xpath("@onsubmit | .//@onclick")
        or re.search(r"""onsubmit|["']submit["']|\.submit\(""", scripts)
        or any(name in scripts for name in names)
    )


def links_of(page: Response) -> list[str]:
    if not isinstance(page, TextResponse) or page.selector.type != "html":
        return []
    return list(filter(None, (resolve(page.url, to) for to in page.xpath("//a/@href").getall())))


def offers_logout(page: Response) -> bool:
    return isinstance(page, TextResponse) and bool(logout_links(page.text, page.url))
