"""The plain install works outside the checkout, with grpcio and protobuf at their floors."""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def floors():
    dependencies = PROJECT["project"]["dependencies"]
    wanted = (re.fullmatch(r"(grpcio.*|protobuf)>=(.+)", each) for each in dependencies)
    return {found[1]: found[2] for found in wanted if found}


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_floor_of_grpcio_is_the_generators_version():
    assert f"grpcio-tools=={floors()['grpcio']}" in PROJECT["build-system"]["requires"]


@pytest.mark.slow
@pytest.mark.timeout(600)
def test_wheel_built_from_the_sdist_runs_an_arena(tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT, cwd=tmp_path)
    run(sys.executable, "-m", "venv", "--without-pip", "venv", cwd=tmp_path)
    pip = (sys.executable, "-m", "pip", "--python", "venv/bin/python")
    pins = [f"{name}=={version}" for name, version in floors().items()]
    run(*pip, "install", "--no-compile", *tmp_path.glob("*.whl"), *pins, cwd=tmp_path)
    assert "numba" not in run(*pip, "list", cwd=tmp_path)

    thera = tmp_path / "venv" / "bin" / "thera"
    arena = ("arena", "santorini", "greedy", "random", "--matches", "20", "--out", "m.jsonl")
    run(thera, *arena, cwd=tmp_path)
    replayed = run(thera, "replay", "m.jsonl", "--json", cwd=tmp_path)
    outcomes = [
        [json.loads(line)["outcome"] for line in text.splitlines()]
        for text in (replayed, (tmp_path / "m.jsonl").read_text())
    ]
    assert len(outcomes[0]) == 20
    assert outcomes[0] == outcomes[1]

    run(thera, "stubs", "proto", "--out", "protos", cwd=tmp_path)
    assert (tmp_path / "protos/thera/v1/match.proto").exists()
    (page,) = tmp_path.glob("venv/lib/*/site-packages/thera/web")
    assert (page / "index.html").exists()
    assert not any((page / folder).exists() for folder in ("node_modules", "generated"))
