"""The files in deploy/, checked by the programs that read them."""

import json
import os
import re
import shlex
import shutil
import subprocess
from importlib import import_module
from pathlib import Path
from unittest.mock import patch

import pytest

from tests.rig import THERA, free_port, require_tool, thera, wait_until
from tests.server.hosting.http_calls import call, send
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
def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    analyze = require_tool("systemd-analyze")
    unit = tmp_path / "thera.service"
    shipped = (DEPLOY / unit.name).read_text()
    # It insists that the program exists.
    unit.write_text(shipped.replace("/opt/thera/bin/thera", shlex.join(THERA)))
    assert unit.name not in run(analyze, "verify", unit).stderr
    run(analyze, "security", "--offline=true", "--threshold=20", unit)


@pytest.mark.slow
def test_compose_accepts_its_file_and_the_parts_agree():
    command = (require_tool("docker-compose"), "-f", DEPLOY / "compose.yaml")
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


def dockerfile_stages():
    """For each stage, its instructions as (name, arguments)."""
    text = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
    stages = re.split(r"^FROM .*", text, flags=re.MULTILINE)[1:]
    return [re.findall(r"^([A-Z]+) (.*)", stage, re.MULTILINE) for stage in stages]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_the_dockerfile_installs_and_starts_outside_docker(tmp_path):
    build, image = dockerfile_stages()
    source, prefix = tmp_path / "src", str(tmp_path / "opt")
    source.mkdir()
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    for instruction, arguments in build:
        if instruction == "COPY":
            *names, target = arguments.split()
            assert set(names) <= set(allowed)
            for name in names:
                if (ROOT / name).is_dir():
                    unwanted = shutil.ignore_patterns("__pycache__", "node_modules", "examples")
                    shutil.copytree(ROOT / name, source / target, ignore=unwanted)
                else:
                    shutil.copy(ROOT / name, source / target)
        elif instruction == "RUN":
            run("sh", "-c", arguments.replace("/opt/thera", prefix), cwd=source)
    shutil.rmtree(source)

    image = dict(image)
    assert image["USER"] not in ("0", "root")
    words = image["ENV"].replace("/opt/thera", prefix).replace("$PATH", os.environ["PATH"])
    environment = os.environ | dict(word.split("=", 1) for word in shlex.split(words))
    address = f"127.0.0.1:{free_port()}"
    environment |= {"THERA_DATA": str(tmp_path / "data")}
    start = json.loads(image["CMD"])
    check = json.loads(image["HEALTHCHECK"].partition("CMD ")[2])

    def status(command):
        return subprocess.run(command, env=environment, cwd=tmp_path, timeout=60).returncode

    assert status(start) == 1, "without TLS it must refuse"
    environment |= {"THERA_LISTEN": address, "THERA_WEB": f"127.0.0.1:{free_port()}"}
    assert status(check) == 1
    with subprocess.Popen(start, env=environment, cwd=tmp_path) as server:
        try:
            wait_until(lambda: server.poll() is not None or status(check) == 0)
            arena = ("arena", "santorini", "random", "greedy", "--matches", 2, "--server", address)
            assert thera(*arena).returncode == 0
        finally:
            server.terminate()
    assert server.returncode == 0
