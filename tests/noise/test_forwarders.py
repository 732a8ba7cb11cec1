import pytest

import watcher

FEES = "https%3A%2F%2Fexample.edu%2Ffees"


def is_told(link, before, after):
    pages = (f'<p><a href="https://out.example{link.format(x)}">Fees</a>' for x in (before, after))
    return watcher.compare(*pages).changed


@pytest.mark.parametrize(
    ("link", "before", "after"),
    [
        ("/url?q=https://example.edu/&sa=D&ust={}", "1798500000123456", "1798586400654321"),
        (f"/go?k={{}}&u={FEES}", "AOvVaw1k3Jq", "AOvVaw2Zx8m"),
        (f"/go?u={FEES}&urlhash={{}}", "abcd", "wxyz"),
        (f"/?url={FEES}&sdata={{}}&reserved=0", "k3Jq%2FZx8mPw%3D", "%2FT7bQe1LrW9sKd4YhN2v%3D"),
        (f"/?url={FEES}&data={{}}", "05%7C638412345678901234%7C0", "05%7C638498765432109876%7C0"),
        (f"/go?u={FEES}&until={{}}", "2027-05-03T10:00:00Z", "2027-05-04T10:00:09Z"),
        ("/go?to=/fees&c={}", "9f3a01bc", "e07d52aa"),
        ("/v2?u=https-3A__example.edu_fees&m={}", "Qw3rTy9", "Zx8mKp2"),
        ("/ck?p={}&u=a1aHR0cHM6Ly9leGFtcGxlLmVkdS8", "9f3a01bc", "e07d52aa"),
        (f"/go?u={FEES}%3Futm_source%3D{{}}", "mail", "feed"),
    ],
)
def test_a_link_that_a_forwarder_signs_anew_is_the_same_link(link, before, after):
    assert not is_told(link, before, after)


@pytest.mark.parametrize(
    ("link", "before", "after"),
    [
        ("/url?q=https://example.edu/{}", "fees&usg=AOvVaw1k3Jq", "dues&usg=AOvVaw2Zx8m"),
        (f"/go?u={FEES}%3Fid%3D{{}}&k=Qw3rTy9", "9f3a01bc", "e07d52aa"),
        ("/go?to=/files/{}.pdf&k=Qw3rTy9", "9f86d081884c7d65", "60303ae22b998861"),
        ("/ck?u=a1aHR0cHM6Ly9leGFtcGxlLmVkdS9{}", "mZWVz", "kdWVz"),
        (f"/pay?amount={{}}&to={FEES}", "40", "45"),
        (f"/book?term={{}}&to={FEES}", "spring-term-2027-law", "autumn-term-2027-law"),
        (f"/embed?v={{}}&origin={FEES}", "dQw4w9WgXcQ", "k3JqZx8mPw1"),
    ],
)
def test_another_destination_is_told(link, before, after):
    assert is_told(link, before, after)
