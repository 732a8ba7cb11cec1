import json

import pytest

from watcher import list_watches
from watcher.api.importing import import_file
from watcher.errors import UsageError

FEES, MENU = "https://example.edu/fees", "https://example.edu/a?x=1,2"


@pytest.fixture
def imported(tmp_path):
    def run(text, encoding="utf-8"):
        (tmp_path / "pages.csv").write_bytes(text.encode(encoding))
        return import_file(tmp_path / "pages.csv")

    return run


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (f'url,name\n{FEES},Fees\n"{MENU}","Café, menu"', "utf-8"),
        (f'Name, URL\r\nFees, {FEES} \r\n"Café, menu", "{MENU}" \r\n', "utf-8-sig"),
        (f"sep=;\nOur pages;\n;\nTITLE;Url\n;\nFees;{FEES}\n\nCafé, menu;{MENU}\n;", "cp1252"),
        (f'\t"Link"\t"Name"\n\t{FEES}\tFees\n# later\n\t{MENU}\t"Café,\nmenu"', "utf-16"),
        (f"url|name\n{FEES}|Fees\nurl|name\n{MENU}|Café, menu", "utf-8"),
    ],
)
def test_the_url_and_name_columns_are_read(imported, text, encoding):
    assert [each.not_carried for each in imported(text, encoding)] == [[], []]
    assert {watch.id: watch.url for watch in list_watches()} == {"fees": FEES, "cafe-menu": MENU}


def test_a_file_of_one_column(imported):
    assert [each.url for each in imported(f'URL\n{FEES}\n"{MENU}"')] == [FEES, MENU]


def test_a_bad_row_is_named_and_costs_no_other(imported):
    rows = [f"a,{FEES},x", "b,,x", "c,ask Ann,", f"d,{MENU},x", f"e,{FEES} {FEES},"]
    good, *bad = imported("name,url,owner\n" + "\n".join(rows))
    unused = "column 'owner': not used by watcher, in this row or any other."
    assert (good.url, good.not_carried) == (FEES, [unused])
    causes = ["no url", "not a web address", "put quotes", "more than one address"]
    for number, (each, cause) in enumerate(zip(bad, causes, strict=True), 3):
        assert each.not_carried[0].startswith(f"line {number}:") and cause in each.not_carried[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{FEES},Fees\nhttps://example.edu/?a=1,Other pages", "no url column"),
        (f"what;note\n{FEES};Fees", "no url column"),
        (f"url,URL\n{FEES},{FEES}", "two columns"),
        (f'url,name\n{FEES},"Fees\n{FEES}/2,More', "line 2 is not valid CSV"),
        ("url,name\n", "nothing to watch"),
    ],
)
def test_a_file_that_is_unclear_is_refused(imported, text, cause):
    with pytest.raises(UsageError, match=cause):
        imported(text)


@pytest.mark.parametrize("url", [MENU, f"{FEES}?f=a,b", f"{FEES}/@1.5,2.5", f"{FEES};v=1"])
def test_a_comma_or_semicolon_in_a_listed_address_stays(imported, url):
    assert [each.url for each in imported(url)] == [url]


@pytest.mark.parametrize(
    "given", [{"headers": {"A": "${HOME}"}}, {"targets": [{"url": FEES + "?q=${HOME}"}]}]
)
def test_an_escaped_variable_is_not_read_from_the_environment(imported, given):
    nested = {name: json.dumps(value).replace("$", r"\u0024") for name, value in given.items()}
    cell = json.dumps(nested).replace('"', '""')
    good, bad = imported(f'url,settings\n"{MENU}",\n{FEES},"{cell}"')
    assert bad.outcome == "skipped" and "environment" in bad.not_carried[0]
    assert [watch.id for watch in list_watches()] == [good.id]
