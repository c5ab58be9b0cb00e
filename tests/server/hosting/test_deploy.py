"""The files in deploy/, checked by the programs that read them."""

import json
import os
import re
import shlex
import subprocess
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest
import yaml

from tests.rig import THERA, require_tool
from tests.server.hosting.http_calls import call, send
from thera_cli.main import load_command
from thera_server.hosting.sources import load_settings

ROOT = Path(__file__).parents[3]
DEPLOY = ROOT / "deploy"


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def test_the_sample_settings_are_valid():
    settings = load_settings({}, DEPLOY / "thera.toml")
    assert f"WorkingDirectory={settings.data}\n" in (DEPLOY / "thera.service").read_text()
    assert settings.tls_cert == DEPLOY / "fullchain.pem"


def test_nginx_limits_the_size_of_no_stream_of_requests():
    config = (DEPLOY / "nginx.conf").read_text()
    (exempt,) = re.findall(r"location ~ (\S+) {\s+client_max_body_size 0;", config)
    files = (ROOT / "protos/thera/v1").glob("*.proto")
    for file in (import_module(f"thera.v1.{each.stem}_pb2").DESCRIPTOR for each in files):
        for service in file.services_by_name.values():
            for method in service.methods:
                path = f"/{service.full_name}/{method.name}"
                assert bool(re.search(exempt, path)) == method.client_streaming, path


def test_alerts_use_metrics_that_a_server_has(start_server):

    server = start_server("--metrics", "127.0.0.1:0")
    call(server.web_url, "PlayerService/GetPlayer", {"name": "nobody"})
    with send(server.metrics_url, "/metrics") as response:
        text = response.read().decode()
    exported = set(re.findall(r"^thera_\w+", text, re.MULTILINE))
    used = set(re.findall(r"thera_\w+", (DEPLOY / "alerts.yml").read_text()))
    assert used
    assert used <= exported
    documented = re.findall(r"^\| `(thera_\w+)`", (ROOT / "docs/hosting.md").read_text(), re.M)
    assert set(documented) == set(re.findall(r"# TYPE (thera_\w+)(?<!_created) ", text))


@pytest.mark.slow
def test_promtool_accepts_the_alerts_and_sees_them_fire():
    promtool = require_tool("promtool")
    run(promtool, "check", "rules", DEPLOY / "alerts.yml")
    run(promtool, "test", "rules", Path(__file__).with_name("alert_cases.yml"))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "exposure"), [("thera", 20), ("thera-runner", 35)])
def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path, name, exposure):
    analyze = require_tool("systemd-analyze")
    unit = tmp_path / f"{name}.service"
    shipped = (DEPLOY / unit.name).read_text()
    # It insists that the program exists.
    unit.write_text(shipped.replace("/opt/thera/bin/thera", shlex.join(THERA)))
    assert unit.name not in run(analyze, "verify", unit).stderr
    run(analyze, "security", "--offline=true", f"--threshold={exposure}", unit)


@pytest.mark.slow
def test_compose_accepts_its_file_and_the_parts_agree():
    command = (require_tool("docker-compose"), "-f", DEPLOY / "compose.yaml", "--profile", "*")
    config = json.loads(run(*command, "config", "--format", "json").stdout)
    services = config["services"]
    assert config["networks"]["default"]["enable_ipv6"]
    proxy = services["nginx"]["networks"]["default"]
    nodes = [services["node1"], services["node2"]]
    settings = []
    for node in nodes:
        with patch.dict(os.environ, node["environment"], clear=True):
            settings.append(load_settings({}))
    trusted = (f"{proxy['ipv4_address']}/32", f"{proxy['ipv6_address']}/128")
    assert [each.trusted_proxies for each in settings] == [trusted] * 2
    assert [each.house_bots for each in settings] == [True, False]
    assert [name for name, service in services.items() if "ports" in service] == ["nginx"]
    assert "--appendfsync always" in " ".join(services["valkey"]["command"])

    assert [each.runners for each in settings] == [None, None]
    assert nodes[0]["volumes"] == nodes[1]["volumes"]
    networks = set(services["runner"]["networks"])
    reached = {name for name, service in services.items() if networks & set(service["networks"])}
    assert reached == {"runner", "node1", "node2"}


def test_a_runner_on_kubernetes_has_a_core_for_each_slot_and_may_mount_its_own_proc():
    deployment = yaml.safe_load((DEPLOY / "runner.kubernetes.yaml").read_text())
    pod = deployment["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    _, name, *flags = container["args"]
    slots = load_command(name).make_context(name, flags).params["slots"]
    assert container["resources"]["limits"]["cpu"] == str(slots)
    assert (container["securityContext"]["procMount"], pod["hostUsers"]) == ("Unmasked", False)
