import io
import json
import zipfile

from watcher.importing.formats import read_file

JOBS = """\
# Prices
name: Plan price
url: https://example.edu/plans#1
max_tries: 5
headers:
  Accept-Language: en
cookies:
  lang: en
filter:
  - css:
      selector: .price
      exclude: .was
  - html2text
  - grepi: Sponsored
---
url: https://example.edu/search
data:
  q: fees 2027
enabled: false
---
navigate: https://example.edu/app
"""
URLS = "https://example.edu/a news, uni\n# later\nexample.org/b?x=1,2\nlocalhost:8000\n"
DATASTORE = {
    "settings": {
        "headers": {"X-All": "1"},
        "requests": {"time_between_check": {"hours": 2}},
        "application": {
            "global_ignore_text": ["advert"],
            "global_subtractive_selectors": ["//div[@id='ad']"],
            "notification_urls": ["json://example.edu/all"],
            "tags": {
                "t": {
                    "title": "shop",
                    "include_filters": [".price"],
                    "notification_urls": ["json://example.edu/shop"],
                }
            },
        },
    },
    "watching": {
        "a": {
            "url": "https://example.edu/shop",
            "title": "Shop",
            "tags": ["t"],
            "paused": True,
            "include_filters": ["xpath://h2", "json:a.b", "jq:.items[] | .name"],
            "trigger_text": ["sale", "/new|back/i"],
            "time_between_check": {"minutes": 90},
            "fetch_backend": "html_webdriver",
        },
        "b": {"url": "https://example.edu/news"},
    },
}
TEXTS = (JOBS, URLS, json.dumps(DATASTORE, indent=1))


def read(content):
    if isinstance(content, dict):
        content = json.dumps(content)
    return read_file(io.BytesIO(content.encode() if isinstance(content, str) else content))


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            text = content if isinstance(content, str) else json.dumps(content)
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
