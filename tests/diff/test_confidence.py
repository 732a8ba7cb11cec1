from watcher.diff.values import confidence, diff_values


def judged(old, new, confirmations=1):
    return confidence(old, new, diff_values(old, new), confirmations)


def test_more_confirmations_score_higher():
    scores = [judged("40", "45", n).score for n in range(1, 11)]
    assert scores == sorted(set(scores))


def test_only_a_large_block_is_marked_down_for_the_size_of_its_change():
    block = "word " * 400
    assert judged("Open", "Closed").magnitude == judged("4", "5").magnitude == 1
    assert judged(block, block + "x" * 300).magnitude == 1
    assert judged(block, block + "x").magnitude < 0.75
    assert judged(block, "x" * 2000).magnitude < 0.75


def test_a_lost_or_emptied_value_is_doubted_however_often_it_is_seen():
    assert judged("40", None, 1000).score < judged("40", "", 1000).score < 0.5


def test_the_score_is_the_product_of_what_is_reported():
    found = judged("word " * 99, "word " * 99 + "x", 7)
    factors = [round(x, 4) for x in (found.base, found.stability, found.magnitude, found.integrity)]
    assert found.score == round(factors[0] * factors[1] * factors[2] * factors[3], 4)
