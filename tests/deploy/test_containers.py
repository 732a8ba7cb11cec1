"""No container is started: the files are validated, and their commands run outside one."""

import json
import re
import shutil
import sys
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.deploy.programs import DEPLOY, check, run
from tests.support.commands import wait_until
from tests.support.tools import program

TOKEN = "a-long-secret-for-this-test"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text()
COMPOSE = yaml.safe_load((DEPLOY / "compose.yaml").read_text())
PROMETHEUS = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
ALERTS = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())
PANELS = json.loads((DEPLOY / "grafana/dashboards/watcher.json").read_text())["panels"]
# Each query, with the text in which it shows its labels.
QUERIES = [
    *((each["expr"], each.get("legendFormat", "")) for p in PANELS for each in p["targets"]),
    *((rule["expr"], rule["annotations"]["summary"]) for rule in ALERTS["groups"][0]["rules"]),
]


@pytest.fixture
def port(watcher, site):
    """The web app on loopback with Compose's variables, and one watch that has run."""
    site.fill()
    watcher.baseline(site.url(), schedule="2h")
    hosts = COMPOSE["services"]["web"]["environment"]["WATCHER_HOSTS"]
    watcher.env.update(WATCHER_TOKEN=TOKEN, WATCHER_HOSTS=hosts.replace("${WATCHER_HOSTS:-}", ""))
    web = watcher.start("web", "--port", 0)

    def announced():
        assert web.process.is_alive(), web.wait().err
        said = "".join(file.read_text() for file in watcher.folder.glob(".*.err"))
        return re.search(r"watcher is at \S+:(\d+)/", said)

    return int(wait_until(announced)[1])


def scrape(port):
    """Each metric's labels, asked for as Prometheus would ask."""
    [target] = PROMETHEUS["scrape_configs"][0]["static_configs"][0]["targets"]
    headers = {"Host": target, "Authorization": f"Bearer {TOKEN}"}
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/metrics", headers=headers)
        response = connection.getresponse()
        assert response.status == 200
        families = text_string_to_metric_families(response.read().decode())
    return {sample.name: set(sample.labels) for each in families for sample in each.samples}


def test_every_query_names_real_metrics_and_labels(port):
    real = {**scrape(port), "up": {"job", "instance"}}
    words = {"time", "sum", "count", "by", "increase", "bool"}
    for query, shown in QUERIES:
        names = set(re.findall(r"\b[a-z_]+\b", re.sub(r'".*?"', "", query))) - words
        [metric] = names & set(real)
        shown_labels = set(re.findall(r"\{\{ ?(?:\$labels\.)?(\w+)", shown))
        assert (names - {metric}) | shown_labels <= real[metric], query


def test_the_health_check_passes_only_while_the_server_is_well(port, watcher):
    _, *arguments = json.loads(re.search(r"(?s)HEALTHCHECK.*?CMD (\[.*?\])\n", DOCKERFILE)[1])
    command = [sys.executable, *(each.replace("8080", str(port)) for each in arguments)]
    assert run(*command, env={}).returncode == 0
    watcher.db.write_text("This is no store.")
    assert run(*command, env={}).returncode == 1


def test_the_panels_use_the_provisioned_data_source():
    provisioned = DEPLOY / "grafana/provisioning/datasources/prometheus.yml"
    [source] = yaml.safe_load(provisioned.read_text())["datasources"]
    assert {panel["datasource"]["uid"] for panel in PANELS} == {source["uid"]}


def compose(*options):
    """The command, blind to any .env file of the user's."""
    file = DEPLOY / "compose.yaml"
    return (program("docker-compose"), "--env-file", "/dev/null", "-f", file, *options, "config")


def services(*options):
    done = run(*compose(*options), "--format", "json", env={"WATCHER_TOKEN": TOKEN})
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


@pytest.mark.slow
def test_compose_accepts_both_profiles_and_publishes_on_loopback():
    assert set(services()) == {"web", "proof-worker"}
    production = services("--profile", "production")
    assert set(production) == {"web", "proof-worker", "prometheus", "grafana"}
    for service in production.values():
        assert all(each["host_ip"] == "127.0.0.1" for each in service.get("ports", []))
        binds = [each["source"] for each in service["volumes"] if each["type"] == "bind"]
        assert all(Path(source).is_dir() for source in binds)
    build = production["web"]["build"]
    assert Path(build["context"], build["dockerfile"]).read_text() == DOCKERFILE
    [secret] = production["prometheus"]["secrets"]
    assert secret["target"] == PROMETHEUS["scrape_configs"][0]["authorization"]["credentials_file"]


@pytest.mark.slow
def test_compose_asks_for_a_token():
    done = run(*compose(), env={})
    assert done.returncode != 0
    assert "WATCHER_TOKEN" in done.stderr


@pytest.mark.slow
def test_promtool_accepts_the_settings_and_the_dashboards_queries(tmp_path):
    # It insists that the token's file exists.
    (tmp_path / "watcher_token").write_text(TOKEN)
    settings = shutil.copytree(DEPLOY / "prometheus", tmp_path / "prometheus") / "prometheus.yml"
    settings.write_text(settings.read_text().replace("/run/secrets", str(tmp_path)))
    assert "4 rules found" in check("promtool", "check", "config", settings)

    rules = [{"record": f"query_{n}", "expr": query} for n, (query, _) in enumerate(QUERIES)]
    (tmp_path / "all.yml").write_text(yaml.dump({"groups": [{"name": "all", "rules": rules}]}))
    check("promtool", "check", "rules", tmp_path / "all.yml")


@pytest.mark.slow
def test_the_alerts_fire_and_clear():
    check("promtool", "test", "rules", Path(__file__).with_name("alert_cases.yml"))
