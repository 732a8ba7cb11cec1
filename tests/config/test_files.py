import pytest

from watcher.config.files import decode_text_file, load_config
from watcher.config.parse import parse_settings
from watcher.errors import UsageError

SAMPLES = {
    "toml": '# Ours\n\nmax_pages = 5\nnoise_patterns = ["café"]\n',
    "json": '\n{"max_pages": 5,\n"noise_patterns": ["café"]}\n',
    "yaml": "# a = b\nmax_pages: 5 #few\nnoise_patterns:\n  - café\n",
}


@pytest.fixture
def load(tmp_path):
    def saved(name, text, encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return load_config(tmp_path / name)

    return saved


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("kind", SAMPLES)
def test_files_are_read_however_they_were_saved(load, kind, encoding):
    for name in (f"a.{kind.upper()}", "a.txt"):
        loaded = load(name, SAMPLES[kind].replace("\n", "\r\n"), encoding)
        assert loaded == {"max_pages": 5, "noise_patterns": ["café"]}


@pytest.mark.parametrize(
    "text", ["no", "True", "true", "2027-01-04", "1e3", "010", "0x1F", "12:30", "1.10", "1.5", "7"]
)
def test_yaml_text_stays_as_written(load, text):
    assert parse_settings(load("a.yml", f"headers:\n  A: {text}")).headers == {"A": text}


def test_yaml_values_follow_the_settings_type(load):
    parsed = parse_settings(load("a.yml", "noise: no\nmax_pages: 010\ntimeout: 1e3\nid: ~"))
    assert (parsed.noise, parsed.max_pages, parsed.timeout, parsed.id) == (False, 10, 1000, None)
    with pytest.raises(UsageError, match="12:30"):
        parse_settings(load("a.yml", "max_seconds: 12:30"))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.toml", "id = 'a'\nid = 'SECRET'", "twice"),
        ("a.json", '{"id": "{", "headers": {"id": 1},\n"id": "SECRET"}', "twice"),
        ("a.yaml", "id: a\nid: SECRET", "twice"),
        ("a.toml", 'id = "a"\nnoise_patterns = "\\d"', "single quotes"),
        ("a.toml", "id = 'a'\nproxy = SECRET", "invalid value"),
        ("a.json", '{"id": "a",\n"proxy": SECRET}', "expecting value"),
        ("a.yaml", "id: a\nproxy: SECRET: b", "quotes"),
        ("a.yaml", "id: a\nproxy: *SECRET", "quotes"),
        ("a.yaml", "id: a\nurl_exclude_patterns: *.pdf", "quotes"),
        ("a.yaml", "id: a\nignore_selectors: #banner", "comment"),
        ("a.yaml", "ignore_selectors:\n- div #banner", "comment"),
        ("a.yaml", "\nid:\xa0a\nurl: b", "no-break space"),
        ("a.toml", "\nid = “a”", "curly quote"),
        ("a.json", "\n```json\n{}", "Markdown fence"),
        ("a.yaml", "headers:\n\tA: b", "spaces"),
        ("a.yaml", "id: a\nurl: \x01", "control"),
    ],
)
def test_errors_name_file_line_and_cause(load, name, text, cause):
    with pytest.raises(UsageError, match=f"{name}, line 2: .*{cause}") as caught:
        load(name, text)
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize("text", ["\n", "- a", "words", "a: 1\n---\na: 2", "a: " + "[" * 600])
def test_what_is_not_one_table_is_refused(load, text):
    with pytest.raises(UsageError, match=r"a\.yaml"):
        load("a.yaml", text)


def test_unreadable_files_are_refused(tmp_path):
    for path in (tmp_path, tmp_path / "missing.toml"):
        with pytest.raises(UsageError, match="Cannot read"):
            load_config(path)
    with pytest.raises(UsageError, match="cut off"):
        decode_text_file("ab".encode("utf-16")[:-1])


def test_relative_paths_start_from_the_file(load, tmp_path):
    loaded = load("a.yaml", "feedDir: out\nca_bundle: /ca.pem")
    assert loaded == {"feedDir": str(tmp_path / "out"), "ca_bundle": "/ca.pem"}
    assert load_config(' {"feed_dir": "out"}') == {"feed_dir": "out"}


@pytest.mark.parametrize("text", ["url: a\n---\nurl: b\n", "url: a\nfilter: [html2text]\n"])
def test_urlwatch_jobs_are_sent_to_import(tmp_path, text):
    (tmp_path / "urls.yaml").write_text(text)
    with pytest.raises(UsageError, match="watcher import"):
        load_config(tmp_path / "urls.yaml")
