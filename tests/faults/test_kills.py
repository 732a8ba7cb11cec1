import random
import signal

import pytest

from tests.faults.planted import PHASES, kill_at, prelude


def kill(watcher, phase, number):
    done = watcher("run", "w", "--json", prelude=prelude(kill_at, phase, number))
    assert done.code == -signal.SIGKILL, (phase, number, done)


@pytest.mark.parametrize("each", [1, pytest.param(7, marks=pytest.mark.slow)])
@pytest.mark.slow
def test_a_run_killed_in_any_phase_loses_and_repeats_nothing(story, watcher, each):
    steps, chance = story.steps(), random.Random(each)
    assert set(steps) == set(PHASES)
    for phase in PHASES:
        # The last steps of these phases vary a little from run to run.
        reach = steps[phase] * 4 // 5 if phase in ("crawling", "indexing") else steps[phase]
        for number in chance.sample(range(reach), min(each, reach)):
            story.edit()
            kill(watcher, phase, number)
            story.check_intact()
            ran = story.check_next_run_makes_good()
            was_published = PHASES.index(phase) > PHASES.index("publishing")
            assert len(ran.told) == (0 if was_published else 2), (phase, number)
    assert watcher("verify").code == 0


@pytest.mark.slow
def test_a_first_run_that_is_killed_again_and_again_still_gives_a_quiet_baseline(site, watcher):
    site.fill("/a", "/b")
    for phase in ("opening", "beginning", "storing", "committing", "publishing"):
        fault = prelude(kill_at, phase, 10 if phase == "opening" else 2)
        assert watcher("run", site.url(), "--id", "w", prelude=fault).code == -signal.SIGKILL
    ran = watcher.run()
    assert (ran.code, ran.told, ran["unchanged"]) == (0, [], 3)
    assert watcher("verify").code == 0
