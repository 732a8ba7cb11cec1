"""Tells the class names that a person wrote from those that a build generated."""

import re

LONGEST_NAME = 200
HEX = r"(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]"
_GENERATED_CLASS = re.compile(
    r"(?:css|jsx|svelte|astro|emotion)-(?:(?=[a-z]*\d)\w+|[a-z]{6})(?:-(?P<label>.+))?"
    r"|sc-(?:(?=[a-z]*[A-Z\d])[\w-]+)|jss\d+|ng-tns-.*"
    rf"|_?{HEX}{{6,}}|_(?=[a-z]*[A-Z\d])[\w-]{{5,}}"
)
_VITE_CLASS = re.compile(r"_([A-Za-z][\w-]*?)_[a-z\d]{5}_\d+")
_SUFFIXED_CLASS = re.compile(r"(.+?)(?:___?|--)([\w-]{5,10})")
_MODULE_CLASS = re.compile(r"([A-Za-z][\w-]*?[^_]_[A-Za-z][A-Za-z\d]*)__[\w-]{5}")
_HEX_SUFFIX = re.compile(rf"[-_]+{HEX}{{6,}}$")
# Letters and digits, or cases, mixed as no person would name a thing.
SCRAMBLED = re.compile(r"\d[A-Za-z]+\d|[A-Za-z]\d+[A-Za-z]|\d[a-z]*[A-Z]|[a-z][A-Z][a-z]?[A-Z]")
_STYLED_CLASS = re.compile(r"(?=.*[A-Z])[a-zA-Z]{5,7}")


def stable_classes(names: list[str]) -> list[str]:
    # styled-components pairs each of its own classes with one of bare letters.
    if any(name.startswith("sc-") or "-sc-" in name for name in names):
        names = [name for name in names if not _STYLED_CLASS.fullmatch(name)]
    return sorted({stem for name in names if (stem := _stem(name))})


def _stem(name: str) -> str:
    """What a person wrote of a class: `Plan_price` of `Plan_price__3xK9a`."""
    if len(name) > LONGEST_NAME:
        return name
    if match := _VITE_CLASS.fullmatch(name):
        return match[1]
    if match := _GENERATED_CLASS.fullmatch(name):
        return match["label"] or ""
    if match := _MODULE_CLASS.fullmatch(name):
        return match[1]
    if (match := _SUFFIXED_CLASS.fullmatch(name)) and SCRAMBLED.search(match[2]):
        return match[1]
    return _HEX_SUFFIX.sub("", name.partition("-sc-")[0])
