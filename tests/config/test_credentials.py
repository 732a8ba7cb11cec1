import pytest

from watcher.config.credentials import carries_secret, has_literal_secret, literal_secrets
from watcher.config.schema import Settings, Target

URL = "https://example.edu/"


@pytest.mark.parametrize(
    ("request_", "secret"),
    [
        ({"headers": {"X-Api-Key": "abc123xyz"}}, "abc123xyz"),
        ({"headers": {"Authorization": "Bearer abc123xyz"}}, "abc123xyz"),
        ({"headers": {"Authorization": "Basic bWU6aHVudGVyMjI="}}, "hunter22"),
        ({"headers": {"cookie": 'a=1; member="abc123xyz"'}}, "abc123xyz"),
        ({"url": f"{URL}?page=2&accessToken=abc%2F123"}, "abc/123"),
        ({"url": "https://me:hunter%4022@example.edu/"}, "hunter@22"),
        ({"body": "user=me&password=hunter22"}, "hunter22"),
        ({"body": '{"client_secret": "hunter22"}'}, "hunter22"),
    ],
)
def test_secrets_are_found(request_, secret):
    target = Target(**{"url": URL, **request_})
    settings = Settings(targets=(target,))
    assert carries_secret(target.url, target.headers, target.body)
    assert has_literal_secret(settings)
    assert secret in {each.value for each in literal_secrets(settings)}


def test_other_values_are_no_secrets():
    url = f"{URL}?author=dickens&keyword=history&sort_key=surname&token_type=bearer"
    headers = {"Accept": "application/json", "Referer": URL, "X-Requested-With": "XMLHttpRequest"}
    assert not carries_secret(url, headers, '{"query": "physics"}')


def test_a_variable_is_a_secret_but_no_literal_one():
    headers = {"Authorization": "Bearer ${TOKEN}", "Cookie": "${COOKIE}"}
    assert carries_secret(URL, headers)
    assert not has_literal_secret(Settings(url="https://me:${PW}@example.edu/", headers=headers))
