import json
import re
import shlex

import pytest

from tests.support.site import page


def offer(run):
    return re.findall(r"watcher ignore \S+", run.out)


@pytest.mark.parametrize("is_json", [False, True])
def test_the_fifth_alert_from_one_place_offers_a_command_that_ignores_it(is_json, site, watcher):
    def publish(count, fee=40):
        text = page("Piano teacher", f"<p>{count} applicants</p><p>The fee is {fee}.</p>")
        site["/"] = json.dumps({"plays": count, "fee": fee}) if is_json else text

    publish(10)
    watcher.baseline(site.url())
    offers = []
    for count in range(11, 16):
        publish(count)
        offers.append(offer(watcher("run", "w")))
    assert list(map(len, offers)) == [0, 0, 0, 0, 1]
    command = shlex.split(offers[-1][0])[1:]
    assert "5 past alerts" in watcher(*command).out
    assert "hide it already" in watcher(*command).err
    publish(16)
    assert not watcher.run().told
    publish(17, fee=45)
    assert watcher.run().told
