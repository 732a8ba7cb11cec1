"""`watcher compare`, against real servers and folders."""

from base64 import b64encode

import pytest

from tests.support.site import Reply, page, redirect
from watcher import UsageError, compare_sites

pytestmark = pytest.mark.slow


def told(changes):
    return sorted((change["kind"], change["url"]) for change in changes)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_staging_under_a_prefix_is_compared_with_production(make_site, watcher):
    live, staging = make_site(), make_site()
    names = ("/fees", "/old", "/gone", "/broken", "/same", "/search")
    for site, prefix in ((live, ""), (staging, "/pr-12")):
        host, root = site.origin.removeprefix("http://"), site.url(prefix)
        linked = [prefix + name for name in names if not (prefix and name == "/gone")]
        site[f"{prefix}/"] = page("Home", to=[*linked, *([f"{root}/new"] if prefix else [])])
        for name in names:
            site[prefix + name] = page(f"Page {name}")
        site[f"{prefix}/same"] = page(
            "Same",
            f'<p>Visit {host}{prefix}, see <a href="{root}/fees">the fees</a>, go '
            f'<a href="{prefix}/">home</a> or <a href="{live.url("/mapped")}">away</a>.</p>',
            head=f'<link rel="canonical" href="{live.url("/same")}">',
        )
        site[f"{prefix}/mapped"] = page("Mapped")
    live["/robots.txt"] = Reply("User-agent: *\nDisallow: /search", content_type="text/plain")
    staging["/robots.txt"] = Reply("User-agent: *\nDisallow: /", content_type="text/plain")
    # Equal validators on two hosts say nothing.
    live["/fees"] = Reply(page("Fees", "<p>It costs 40.</p>"), headers={"ETag": '"1"'})
    staging["/pr-12/fees"] = lambda hit: (
        304
        if "if-none-match" in hit.headers
        else page("Fees", f"<p>It costs 45.</p><p>{hit.headers['x-key']} opensesame9</p>")
    )
    staging["/pr-12"] = redirect("/pr-12/", 301)
    staging["/pr-12/old"] = redirect(staging.url("/pr-12/"), 301)
    staging["/pr-12/new"], staging["/pr-12/broken"] = page("New"), 500
    del staging["/pr-12/gone"]
    watcher.env["KEY"] = "key-for-staging"

    done = watcher(
        *("compare", live.url(), staging.url("/pr-12").replace("//", "//me:opensesame9@")),
        *("--header", "X-Both: 1", "--header-a", "Cookie: a=live", "--header-b", "X-Key: ${KEY}"),
        *("--format", "json", "--fail-on", "structural", "--set", "retries=0"),
    )

    assert done.code == 1, done.err
    assert told(done.json["changes"]) == [
        ("added", staging.url("/pr-12/new")),
        ("changed", staging.url("/pr-12/fees")),
        ("moved", staging.url("/pr-12/old")),
        ("removed", live.url("/gone")),
        ("sitewide", staging.url("/pr-12/")),
        ("unreachable", staging.url("/pr-12/broken")),
    ]
    assert [c["kind"] for c in done.json["changes"]][:3] == ["removed", "unreachable", "moved"]
    (moved,) = (change for change in done.json["changes"] if change["to"])
    assert (moved["to"], moved["headline"]) == (staging.url("/pr-12/"), "Moved: Page /old to /")
    assert "key-for-staging" not in done.out and "opensesame9" not in done.out
    login = f"Basic {b64encode(b'me:opensesame9').decode()}"
    for site, sent in ((live, ("a=live", None, None)), (staging, (None, "key-for-staging", login))):
        names = ("x-both", "cookie", "x-key", "authorization")
        assert {tuple(map(hit.headers.get, names)) for hit in site.hits} == {("1", *sent)}
        assert not any("search" in hit.path for hit in site.hits)
    assert max(hit.at for hit in live.hits) < min(hit.at for hit in staging.hits)
    assert not watcher.db.parent.exists()


@pytest.mark.parametrize("served", ["", "a", "b", "ab"])
def test_a_robots_txt_that_newly_bars_pages_fails(make_site, tmp_path, served):
    def side(name, rule):
        files = {"index.html": page("Home", to=["/fees.html"]), "fees.html": page("Fees")}
        robots = f"User-agent: *\nDisallow: {rule}"
        if name not in served:
            return write(tmp_path / name / rule.strip("/"), files | {"robots.txt": robots})
        site = make_site()
        site.routes |= {"/": files["index.html"], "/fees.html": files["fees.html"]}
        site["/robots.txt"] = Reply(robots, content_type="text/plain")
        return site.url()

    old = side("a", "/admin")
    one = (
        "Unreachable: Fees — barred by robots.txt"
        if "a" in served
        else "robots.txt now bars 1 page"
    )
    for rule, headline in (("/", "robots.txt now bars 2 pages"), ("/fees", one)):
        found = compare_sites(old, side("b", rule))
        assert [change.headline for change in found.changes] == [headline]
        assert found.exit_code("structural") == 1


def test_a_robots_txt_that_was_expected_or_is_not_new_passes(tmp_path):
    files = {"index.html": page("Home")}
    hidden = write(tmp_path / "hidden", files | {"robots.txt": "User-agent: *\nDisallow: /"})
    assert compare_sites(write(tmp_path / "a", files), hidden, expect_noindex=True).changes == []
    assert compare_sites(hidden, hidden).changes == []


def test_a_folder_answers_as_a_static_host(site, tmp_path):
    home = page("Home", to=["/a", "/b", site.url("/c/"), "/%2e%2e/secret.html", "/leak.html"])
    files = {"index.html": home, "a.html": page("A"), "b/index.html": page("B")}
    files |= {"c/index.html": page("C"), "lone.html": page("Lone"), "ü 1.html": page("New")}
    folder = write(tmp_path / "build", files)
    (folder / "leak.html").symlink_to(write(tmp_path, {"secret.html": page("No")}) / "secret.html")
    site.routes |= {"/": home, "/a": page("A"), "/b/": page("B"), "/c/": page("C")}
    site.routes |= {"/b": redirect("/b/"), "/lone.html": redirect("/lone"), "/lone": page("Lone")}

    found = compare_sites(site.url(), folder)

    assert told(found.to_dict()["changes"]) == [("added", (folder / "ü 1.html").as_uri())]
    assert (found.pages_a, found.pages_b, found.unread, found.warnings) == (5, 6, [], [])
    assert (found.exit_code("structural"), found.exit_code("any")) == (0, 1)


def test_a_deploy_that_loses_most_pages_fails(watcher, tmp_path):
    files = {f"{number}.html": page(f"Page {number}") for number in range(20)}
    files["1.html"] = files["2.html"] = page("Copied", head='<link rel="canonical" href="1.html">')
    old, new = write(tmp_path / "a", files), write(tmp_path / "b", {"1.html": files["1.html"]})
    report = tmp_path / "out" / "report.md"

    done = watcher("compare", old, new, "--fail-on", "structural", "--format", "md", "-o", report)

    assert done.code == 1, done.err
    assert "19 removed" in report.read_text() and "site.invalid" not in report.read_text()
    assert "Warning" not in report.read_text()


def test_what_was_not_compared_never_passes_for_the_same(make_site, watcher):
    live, staging = make_site(), make_site()
    for site in (live, staging):
        site.fill("/1", "/2", "/3", "/4")
    live["/1"] = 403
    compare = ("compare", live.url(), staging.url(), "--fail-on", "structural")

    done = watcher(*compare, "--max-pages", "3")
    assert done.code == 3
    assert "incomplete" in done.out and "max_pages" in done.out
    assert f"{live.url('/1')} was not read: HTTP 403" in done.out

    staging.routes, staging.fallback = {}, redirect(live.url("/"))
    done = watcher(*compare)
    assert done.code == 3
    assert "Site B" in done.out and "redirects to another site" in done.out


@pytest.mark.parametrize(
    ("b", "options", "message"),
    [
        ("./missing", {}, "no folder"),
        ("dist/html", {}, "no folder"),
        ("ftp://127.0.0.1/", {}, "not a web address"),
        (".", {"settings": {"notify": ["http://127.0.0.1/"]}}, "no use for notify"),
        ("http://127.0.0.1/", {"headers_b": {"X-Key": "${NOT_SET}"}}, "NOT_SET is not set"),
    ],
)
def test_bad_input_is_refused_before_anything_is_read(site, b, options, message):
    with pytest.raises(UsageError, match=message):
        compare_sites(site.url(), b, **options)
    assert not site.hits


def test_editing_a_watch_to_another_host_points_to_compare(watcher):
    watcher.create("http://127.0.0.1:1/")
    assert "watcher compare" in watcher("edit", "w", "--url", "http://127.0.0.1:2/").err
    assert not watcher("edit", "w", "--url", "http://127.0.0.1:2/news/").err


def test_the_ending_of_the_output_gives_the_format(watcher, tmp_path):
    old, new = (write(tmp_path / name, {"index.html": page(name)}) for name in "ab")
    for name, flags, start in [
        ("r.HTML", [], "<!doctype html"),
        ("r.json", [], "{"),
        ("r.log", [], "a: "),
        ("r.md", ["--format", "text"], "a: "),
    ]:
        assert watcher("compare", old, new, "-o", tmp_path / name, *flags).code == 0
        assert (tmp_path / name).read_text().lower().startswith(start)
