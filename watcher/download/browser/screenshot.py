"""Takes a screenshot of an open page: at rest, and without the secrets that it echoes."""

import re
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Sequence
from itertools import accumulate

from playwright.async_api import Error, FloatRect, Locator, Page

from watcher.config.credentials import HIDDEN
from watcher.download.context import Refused
from watcher.records import Outcome

MAX_HEIGHT = 10_000
MAX_WIDTH = 4000
"""Of an element. A page is as wide as the window."""

# Before the page's own scripts: notes the text that no element would show to have.
INIT_SCRIPT = """(() => {
  const drawn = new Map(), roots = [];
  for (const name of ["fillText", "strokeText"]) {
    const draw = CanvasRenderingContext2D.prototype[name];
    CanvasRenderingContext2D.prototype[name] = function (text, ...rest) {
      drawn.set(this.canvas, ((drawn.get(this.canvas) || "") + text).slice(-100000));
      return draw.call(this, text, ...rest);
    };
  }
  const {attachShadow} = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    roots.push(attachShadow.call(this, options));
    return roots.at(-1);
  };
  Object.defineProperty(window, "__watcherUnseen", {value: {drawn, roots}});
})()"""

# Pictures that wait to come into view are loaded by scrolling past them.
_SCROLL = """async most => {
  for (const each of document.querySelectorAll("[loading=lazy]")) each.loading = "eager";
  const go = top => { scrollTo({left: 0, top, behavior: "instant"}); };
  const end = Math.min(document.documentElement.scrollHeight, most);
  for (let top = innerHeight; top < end; top += innerHeight) {
    go(top);
    await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
  }
  go(0);
}"""

# Playwright stops the animations of CSS. This stops those of scripts.
_FREEZE = """() => {
  for (let id = setInterval(() => {}), n = 0; id > 0 && n < 100000; id--, n++) clearInterval(id);
  for (let id = requestAnimationFrame(() => {}), n = 0; id > 0 && n < 1000; id--, n++)
    cancelAnimationFrame(id);
  window.setTimeout = window.setInterval = window.requestAnimationFrame = () => 0;
  for (const each of document.querySelectorAll("marquee")) each.stop();
}"""

# Every text that the frame may show, and for each a way to replace it.
_TEXTS = """() => {
  const {drawn = [], roots = []} = window.__watcherUnseen || {};
  const trees = new Set([document, ...roots]), texts = [], others = [];
  for (const tree of trees) {
    const walker = document.createTreeWalker(tree, NodeFilter.SHOW_TEXT | NodeFilter.SHOW_ELEMENT);
    while (walker.nextNode()) {
      const node = walker.currentNode;
      if (node instanceof Text) {
        if (node.parentNode.localName !== "script") texts.push([node.data, t => node.data = t]);
        continue;
      }
      if (node.shadowRoot) trees.add(node.shadowRoot);
      if (node.matches("input, textarea")) others.push([node.value, t => node.value = t]);
      for (const each of node.attributes)
        if (/^(alt|placeholder|label|title|data-.*|aria-.*)$/.test(each.name))
          others.push([each.value, t => each.value = t]);
    }
  }
  for (const [canvas, text] of drawn)
    others.push([text, () => { canvas.style.visibility = "hidden"; drawn.delete(canvas); }]);
  const all = [...texts, ...others.flatMap(each => [["\\n"], each])];
  window.__watcherReplace = (index, text) => all[index][1](text);
  return all.map(each => each[0]);
}"""
_REPLACE = "edits => edits.forEach(edit => window.__watcherReplace(...edit))"

# The element's place. It is moved to a whole pixel, or its text would be smoothed in another way
# whenever something above it grew. What floats over it, such as a banner, is no part of its look.
_PLACE = """element => {
  const hide = each => each.style.setProperty("opacity", "0", "important");
  for (const each of document.querySelectorAll("body *"))
    if (/fixed|sticky/.test(getComputedStyle(each).position)
        && !each.contains(element) && !element.contains(each)) hide(each);
  const {style} = document.documentElement, {x, y} = element.getBoundingClientRect();
  const margin = getComputedStyle(document.documentElement), right = Math.ceil(x) - x;
  const shift = {marginTop: Math.ceil(y) - y, marginLeft: right, marginRight: -right};
  for (const [side, by] of Object.entries(shift))
    if (by) style[side] = `${parseFloat(margin[side]) + by}px`;
  element.scrollIntoView({block: "nearest", inline: "nearest", behavior: "instant"});
  const box = element.getBoundingClientRect();
  const shown = [element, ...element.querySelectorAll("*")].map(
    each => `${each.currentSrc || ""} ${getComputedStyle(each).backgroundImage}`);
  return [box.x + scrollX, box.y + scrollY, box.width, box.height, shown.join(" ")];
}"""
_HIDE = 'all => all.forEach(each => each.style.setProperty("opacity", "0", "important"))'


async def take(page: Page, secrets: re.Pattern[str] | None, area: FloatRect | None = None) -> bytes:
    """A PNG of the area, or of the whole page. The page is of no further use afterwards."""
    await _freeze_and_hide(page, secrets)
    assert page.viewport_size
    area = area or FloatRect(x=0, y=0, width=page.viewport_size["width"], height=MAX_HEIGHT)
    png = await page.screenshot(full_page=True, clip=area, animations="disabled", timeout=0)
    if await _freeze_and_hide(page, secrets):
        raise Refused(Outcome.FAILED, "the page keeps showing a secret")
    return png


async def shoot(
    page: Page,
    matches: Locator | None,
    ignored: Sequence[Locator],
    secrets: re.Pattern[str] | None,
    settle: Callable[[], Awaitable[None]],
) -> tuple[bytes, str] | None:
    """The PNG, and the addresses of an element's pictures. None if the element is not shown."""
    await page.evaluate(_SCROLL, MAX_HEIGHT)
    await settle()
    try:
        for each in ignored:
            await each.evaluate_all(_HIDE)
        if matches is None:
            return await take(page, secrets), ""
        element = matches.filter(visible=True).first
        if not await element.count():
            return None
    except Error as error:
        if "selector" not in error.message.lower() and "XPath" not in error.message:
            raise
        reason = "the browser does not understand the selector; write plain CSS or XPath"
        raise Refused(Outcome.FAILED, reason) from None
    # First, since the mark that stands for a secret has another length.
    await _freeze_and_hide(page, secrets)
    x, y, width, height, pictures = await element.evaluate(_PLACE)
    if x + width <= 0 or y + height <= 0:
        return None
    width, height = min(max(round(width), 1), MAX_WIDTH), min(max(round(height), 1), MAX_HEIGHT)
    area = FloatRect(x=round(x), y=round(y), width=width, height=height)
    return await take(page, secrets, area), pictures


async def _freeze_and_hide(page: Page, secrets: re.Pattern[str] | None) -> bool:
    """Whether any secret was found. They are looked for here, so that no page is handed them."""
    found = False
    # A frame that was refused has no document to run a script in.
    for frame in (each for each in page.frames if each.url):
        try:
            await frame.evaluate(_FREEZE)
            if secrets and (edits := hidden_in(await frame.evaluate(_TEXTS), secrets)):
                await frame.evaluate(_REPLACE, edits)
                found = True
        except Error:
            if not frame.is_detached():
                raise
    return found


def hidden_in(texts: Sequence[str], secrets: re.Pattern[str]) -> list[tuple[int, str]]:
    """The index and new text of each that holds a secret, or a part of one.

    >>> hidden_in(["Key: ab", "c", "d, or abcd", "."], re.compile("abcd"))
    [(0, 'Key: (hidden)'), (1, ''), (2, ', or (hidden)')]
    """
    starts, edited = [0, *accumulate(map(len, texts))], dict[int, str]()
    for found in reversed(list(secrets.finditer("".join(texts)))):
        first, last = (bisect_right(starts, at) - 1 for at in (found.start(), found.end() - 1))
        for index in range(first, last + 1):
            text, start = edited.get(index, texts[index]), starts[index]
            before = text[: found.start() - start] + HIDDEN if index == first else ""
            edited[index] = before + (text[found.end() - start :] if index == last else "")
    return sorted(edited.items())
