from tests.support.site import page


def notices(*numbers, to=()):
    links = (
        f"<li><a href='https://files.example/{n}'>Circular {n} to all staff</a>" for n in numbers
    )
    return page("Notices", f"<ul>{''.join(links)}</ul>", to=to)


def items(run):
    return [(x["kind"], int(x["title"].split()[1])) for c in run["changes"] for x in c["items"]]


def test_an_item_is_new_once_unless_its_removal_was_told(site, watcher):
    site["/"] = notices(4, 3, 2, 1)
    watcher.baseline(site.url())
    for numbers, told in [
        ((5, 4, 3, 2), [("added", 5)]),
        ((4, 3, 2, 1), [("removed", 5)]),
        ((4, 3, 2), [("removed", 1)]),
        ((4, 3, 2, 1), [("added", 1)]),
    ]:
        site["/"] = notices(*numbers)
        assert items(watcher.run()) == told
    assert not watcher("replay", "w", "--json").json["alerts"]


def test_an_item_that_is_pushed_to_a_page_with_any_address_is_no_news(site, watcher):
    site["/"], site["/older"] = notices(6, 5, 4, to=["/older"]), notices(3, 2, 1)
    watcher.baseline(site.url())
    site["/"], site["/older"] = notices(7, 6, 5, to=["/older"]), notices(4, 3, 2, 1)
    run = watcher.run()
    assert (run.told, items(run)) == ([("changed", "/")], [("added", 7)])
