import pytest

from tests.support.comparing import ARTICLE, held_by, read, told, vary


@pytest.mark.parametrize(
    ("template", "before", "after", "shown"),
    [
        ("<p><span style='{}'>3 May</span>", "", "text-decoration: line-through", "~~3 May~~"),
        ("<p>Fee <span class='{}'><b>40</b></span>", "", "line-through", "Fee ~~**40**~~"),
        ("<p>Library <i class=dot title={}></i>", "Open", "Closed", "Library Closed"),
        ("<p>API <span aria-label={}></span>", "Operational", "Outage", "API Outage"),
        ("<p><span class='fa fa-{}'></span>Backups", "check", "times", "✗ Backups"),
        (
            "<table><tr><td>Backups<td><i class='{}'></i></table>",
            "",
            "bi bi-check",
            "| Backups | ✓ |",
        ),
        (
            "<table><tr><td>Plan<td><span><i title='{}'></i></span></table>",
            "Basic",
            "&lt;b&gt; tier",
            r"| Plan | \<b> tier |",
        ),
        ("<p><input type=checkbox disabled {}>Marked", "", "checked", "☑ Marked"),
    ],
)
def test_a_change_of_looks_that_states_something_is_told(template, before, after, shown):
    [(_, now)] = told(vary(ARTICLE + template, before, after))
    assert now.splitlines()[-1] == shown


@pytest.mark.parametrize(
    ("template", "before", "after"),
    [
        ("<p>Rules <i class='{}'></i>", "fa-times", "bi-x"),
        ("<button {}>−</button>", "", "disabled"),
        ("<select><option value='' {}>Choose</select>", "", "disabled"),
        ("<p><span style='text-decoration:line-through'>{}</span>", "Ten", "<span>Ten</span>"),
        ("<p class='{}'>Rules", "", "no-line-through"),
        ("<p class='{}'>Rules", "", "hover:line-through"),
        ("<button data-note='{}'>Apply</button>", "", "x disabled="),
    ],
)
def test_other_looks_are_markup(template, before, after):
    assert held_by(vary(ARTICLE + template, before, after)) == set()


@pytest.mark.parametrize(
    "control",
    [
        """<a href="#" onclick="window.open('/c/{}.pdf', '_blank')">Timetable</a>""",
        """<a href="javascript:show('/c/{}.pdf')">Timetable</a>""",
        """<button onclick="location.href='/c/{}.pdf'">Timetable</button>""",
        """<a href=# onclick="log('Get', 'Brochure.pdf'); window.open('\\/c\\/{}.pdf')">Get</a>""",
        """<object data="/c/{}.pdf"></object>""",
        """<embed src="/c/{}.pdf">""",
    ],
)
def test_a_document_that_is_opened_without_a_link_is_followed_and_compared(control):
    assert read(ARTICLE + control.format(1)).links == ("https://example.edu/c/1.pdf",)
    [(_, now)] = told(vary(ARTICLE + control, "1", "2"))
    assert "https://example.edu/c/2.pdf" in now


@pytest.mark.parametrize(
    "script", ["location.href='/cart/empty'", "get(7, 'Report.pdf')", "open('/c/' + n + '.pdf')"]
)
def test_no_other_script_is_taken_for_a_link(script):
    assert read(f'{ARTICLE}<button onclick="{script}">Go</button>').links == ()
