"""Marks the blocks that an element around them hides, and tells panels from the rest."""

import re

from msgspec.structs import replace

from watcher.content.html.inline import attributes_of
from watcher.content.html.layout import Region
from watcher.content.patterns import caseless
from watcher.noise.element_hints import HIDDEN
from watcher.noise.structure import PageStructure, ancestors

_TAKES_TURNS = r"accordion|carousel|slide|swiper|rotat|testimonial|faq"
_PANEL = caseless(
    rf"{_TAKES_TURNS}|collaps|drop-?down|tooltip|spinner|load(?:er|ing)|until-found"
    r"|error|invalid|validat|hint"
    r"|aria-labelledby|(?<![a-z])(?:tab(?:s|pane|panel|content)?|pane)(?![a-z])"
)
_SET_OF_PANELS = caseless(rf"{_TAKES_TURNS}|(?<![a-z])(?:tabs|tabbed|tab-content|panels)(?![a-z])")
_TARGET = re.compile(r'(?:(?:href|target)="#|aria-controls=")([^"]+)"')


def mark_hidden(page: PageStructure) -> None:
    regions = [
        region
        for region, hints in page.hinted
        if HIDDEN in hints
        # A page that is hidden whole is waiting for its scripts.
        and not (page.holds_main(region) or page.holds_title(region))
        and not all(block.chrome for block in page.blocks[region.start : region.end])
    ]
    if not regions:
        return
    targets = {name for block in page.blocks for name in _TARGET.findall(block.markup)}
    for region in regions:
        is_panel = _is_panel(region, targets) or _is_step_of_a_form(page, region)
        for index in region.indices:
            block = page.blocks[index]
            if is_panel:
                page.blocks[index] = replace(block, folded=True)
            else:
                page.blocks[index] = replace(block, hidden=block.text)


def _is_step_of_a_form(page: PageStructure, region: Region) -> bool:
    """Not a lone "Sold out" by the button, nor a part of a page that is one great form."""
    form = next((around for around in ancestors(region) if around.tag == "form"), None)
    if form is None or region.end - region.start < 3:
        return False
    return not (page.holds_title(form) or page.holds_main(form) or page.has_most_words(form))


def _is_panel(region: Region, targets: set[str]) -> bool:
    """Whether a visitor can bring it up: its name says so, or a control leads to it."""
    return bool(
        _PANEL.search(region.attributes)
        or (region.parent and region.tag != "p" and _SET_OF_PANELS.search(region.parent.attributes))
        or attributes_of(region.attributes).get("id") in targets
    )
