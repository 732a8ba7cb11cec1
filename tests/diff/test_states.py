"""Meaning that is not in a page's text."""

import re

import pytest

from tests.support.comparing import ARTICLE, compare, held_by, source, told


def sides(template):
    return [re.sub(r"(?s)\{(.*?) → (.*?)\}", side, template) for side in (r"\1", r"\2")]


def compared(template, **settings):
    return compare(*sides(ARTICLE + template), **settings)


def services(row, *states):
    names = ("Payments", "Search", "Mail")
    return "".join(row.replace("STATE", x).replace("NAME", names[n]) for n, x in enumerate(states))


TOLD = [
    ("<p>Stock: <img src=/a.png alt='{Sold out → In stock}'>", "(picture: In stock)"),
    ("<p>Stock: <img src='data:,' alt='{No → Yes}'>", "Stock: (picture: Yes)"),
    ("<p>Map <img srcset='/{east → west}.png 2x'>", "west.png"),
    ("<input type=submit value=Order { → disabled}>", "Order (disabled)"),
    ("<button { → disabled}>Submit application</button>", "Submit application (disabled)"),
    ("<p><a href=/a aria-disabled={false → true}>Book</a>", "Book (disabled)"),
    ("<div role=button aria-disabled={false → true}>Book</div>", "Book (disabled)"),
    ("<fieldset { → disabled}><legend>Enrol</legend></fieldset>", "Enrol (disabled)"),
    ("<select><option>S<option { → disabled}>M</select>", "M (disabled)"),
    ("<select><option>Open<option { → selected}>Shut</select>", "Shut (selected)"),
    ("<p><input type=checkbox { → checked}>Share my data", "Share my data (checked)"),
    ("<div><div><input type=radio { → disabled}></div><div>9:30</div></div>", "9:30 (disabled)"),
    ("<p><button {disabled → }>S</button><button { → disabled}>M</button>", "S M (disabled)"),
    ("<p>Sizes</p>{ → <button disabled>XL</button>}", "XL (disabled)"),
    ("<p><span class={up → down}></span> Payments", "(icon: down) Payments"),
    ("<p><a href=/p><i class='dot {on → off}'></i> Lift</a>", "(icon: dot off) Lift"),
    ("<p><span style='color: {green → red}'>●</span> Lift", "(icon: red) Lift"),
    ("<p>Lift <svg><use href=#{tick → cross}></use></svg>", "Lift (icon: cross)"),
    ("<p>Lift <span class={on → off}><i class=dot></i></span>", "Lift (icon: off) (icon: dot)"),
    ("<div><div class={on → off}><svg><circle/></svg></div><p>Lift</div>", "Lift (icon: off)"),
    ("<p>Lift <i title={Läuft → Gestört}></i>", "Lift (icon: Gestört)"),
    ("<p>Lift { → <i class=warning></i>}", "Lift (icon: warning)"),
    ("<p><i class='Dot_{up__3xK9a → down__7yT2b}'></i> Lift", "(icon: dot\\_down) Lift"),
    (services("<div><div class=STATE></div><p>NAME</div>", "a", "{a → b}"), "Search (icon: b)"),
    (services("<dt>NAME<dd><i class=STATE></i></dd>", "a", "{a → b}"), "Search (icon: b)"),
    (services("<p><i class=STATE></i>NAME", *["{up → down}"] * 3), "(icon: down) Mail"),
    ("<li>Art" + services("<li>NAME{ → <i class=full></i>}", "", "", ""), "Mail (icon: full)"),
    ("<table><tr><td>Hall<td class={free → taken}></table>", "| Hall | (icon: taken) |"),
    ("<table><tr><td>Hall<td><div class={a → b}></div></table>", "| Hall | (icon: b) |"),
    ("<p>Stock: <img src=/a.png title='{No → Yes}'>", "(picture: Yes)"),
    ("<p>Lift <svg><title>{Läuft → Gestört}</title></svg>", "Lift (icon: Gestört)"),
    ("<p>Flag</p><div style='background: url(/{green → red}.png)'></div>", "red.png"),
    ("<p>Hall <progress value={20 → 95} max=100></progress>", "Hall (95 of 100)"),
    ("<li class='size'>S<li class='size{ →  gone}'>M", "M (class: gone)"),
    ("<p class=level-{2 → 3}>Flood risk", "Flood risk (class: level-3)"),
    ("<p>Lifts: <span class='tag status{1 → 4}'>North</span>", "North (class: status4)"),
    ("<table><tr><td>Hall<td class=risk_{1 → 2}>Ice</table>", "| Hall | Ice (class: risk\\_2) |"),
    ("<p class='lift {open → shut}'>North", "North (class: shut)"),
    ("<p><a href=/a class='btn{ →  disabled}'>Book</a>", "Book (class: disabled)"),
    ("<p><span class='tag {green → red}'>Mail</span>", "Mail (class: red)"),
    (services("<li data-status=STATE>NAME", "up", "{up → down}"), "Search (class: down)"),
    (services("<div class=STATE><h3>NAME</h3><p>EU</div>", "a", "{a → b}"), "Search (class: b)"),
    ("<table><tr><td class=free>1<td class={free → taken}>2</table>", "| 1 | 2 (class: taken) |"),
    (
        "<p class={lead → intro}>Kettles<p class='a b c d {instock → outofstock}'>Steel",
        "Steel (class: outofstock)",
    ),
    ("<p>Limit: {103 → 10<sup>3</sup>}", "Limit: 10^3"),
    ("<p>Limit: 10<sup>{3 → 4}</sup>", "Limit: 10^4"),
    ("<p>x{<sup>2</sup> → <sub>2</sub>}", "x_2"),
    ("<table><tr><td {colspan=2 → }>Art<td { → colspan=2}>Law</table>", "Law (spans 2 columns)"),
    ("<table><tr><td>Mon<td rowspan={1 → 2}>Shut<tr><td>Tue</table>", "Shut (spans 2 rows)"),
    ("<div><template shadowrootmode=open><p>Fee {32 → 27}</p></template></div>", "Fee 27"),
    ("<pre>if a:\n  b()\n{ →   }c()</pre>", "··c()"),
    ("<p>{12 → 11} days left <button { → disabled}>Apply</button>", "Apply (disabled)"),
]


@pytest.mark.parametrize(("template", "shown"), TOLD)
def test_it_is_told_in_words(template, shown):
    [(before, after)] = told(compared(template))
    # Without the addresses of links and pictures that stand between the words.
    plain = " ".join(re.sub(r"!\[.*?\)|\[|\]\(.*?\)|\\|●", "", after).split())
    assert shown.replace("\\", "") in plain or shown in after
    assert before != after


@pytest.mark.parametrize(
    ("template", "rules"),
    [
        ("<p><i class='dot {css-1x2y3z → css-9a8b7c}'></i> Lift", set()),
        ("<p><i class='{dot up mr-2 → mr-3 up dot}'></i> Lift", set()),
        ("<p>Lift <button><i class={plus → minus}></i>More</button>", set()),
        ("<div><p>Lift</p>{ → <div class=spacer></div>}</div>", set()),
        ("<p>Lift " + "<i class=a></i>" * 9 + "<i class={a → b}></i>", set()),
        ("<p class={lead → intro}>Lift", set()),
        ("<li class='tab{ active → }'>Art<li class='tab{ →  active}'>Law<li class=tab>Map", set()),
        ("<ul><li class='post-{7 → 8} col-md-{4 → 6} row-{1 → 2}'>Art<li>Law</ul>", set()),
        ("<h2 class='{ → level-2}'>Art</h2><h3 class='{ → level-3}'>Law</h3>", set()),
        ("<h2 class='{ → block-heading}'>Art</h2><h2>Law</h2>", set()),
        ("<p class='text {grey → muted}'>Art</p><p class={lead → intro}>Law", set()),
        ("<p class='flex bold{ →  nowrap}'>Log in", set()),
        ("<p>The {1st → 1<sup>st</sup>} of May", set()),
        ("<table><tr><td { → colspan=1}>Art<td>Law</table>", set()),
        ("<select>" + "<option>x" * 9 + "<option { → selected}>May</select>", set()),
        ("<p><button aria-selected={true → false}>Fees</button>", set()),
        ("<template><p>{a → b}</p></template>", set()),
        ("<pre>if a:\n{  →     }b()\nc()</pre>", {"unicode-variant"}),
        ("<p>Cam <img src=/c.png alt='Taken {5 → 9} minutes ago'>", {"relative-time"}),
        ("<nav><a href=/a><i class={a → b}></i>Art</a></nav>", {"navigation"}),
        (services("<p><i class='{fa → bi} STATE'></i>NAME", "card", "lens"), {"restyled"}),
        (services("<p><i class=STATE></i>NAME", "{a → x}", "{b → y}", "{c → z}"), {"restyled"}),
        (services("<li>NAME{ → <i class=arrow></i>}", "", "", ""), {"restyled"}),
    ],
)
def test_other_markup_is_no_change(template, rules):
    assert held_by(compared(template)) == rules


def test_a_state_is_told_in_the_midst_of_a_restyle():
    theme = "<p class={lead → intro}>Status</p><p class={note → small}>Times are local.</p>"
    row = "<p><i class=STATE></i>NAME"
    assert held_by(compared(theme + services(row, *["{up → ok}"] * 3))) == {"restyled"}
    found = compared(theme + services(row, "{up → ok}", "{up → ok}", "{up → bad}"))
    assert told(found) == [("(icon: up) Mail", "(icon: bad) Mail")]


def test_indentation_counts_in_a_text_file():
    def file(text):
        return source(text, "text/plain")

    nested = file("retry:\n  attempts: 3\n  timeout: 30\n")
    assert not compare(nested, file("retry:\n    attempts: 3\n    timeout: 30\n")).changed
    found = compare(nested, file("retry:\n  attempts: 3\ntimeout: 30\n"))
    [(before, after)] = told(found)
    assert found.suppressed == []
    assert ("··timeout" in before, "\ntimeout" in after) == (True, True)
