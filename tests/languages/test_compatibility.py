"""The check that `make lint` runs on the protocol passes what is added, and nothing that breaks."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import ROOT


def check_after(tmp_path, old, new):
    shutil.copy(ROOT / "buf.yaml", tmp_path)
    shutil.copytree(ROOT / "protos", tmp_path / "protos")
    file = tmp_path / "protos/thera/v1/match_service.proto"
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))
    [line] = [
        line for line in (ROOT / "Makefile").read_text().splitlines() if "buf breaking" in line
    ]
    command = [Path(sys.executable).with_name("buf"), *line.split()[1:]]
    return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)


def test_a_new_field_passes(tmp_path):
    done = check_after(tmp_path, "string record = 1;", "string record = 1;\nstring note = 99;")
    assert (done.returncode, done.stdout) == (0, "")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("string record = 1;", "", "was deleted"),
        ("string record = 1;", "string text = 1;", "changed name"),
        ("int32 action_id = 3;", "int64 action_id = 3;", "changed type"),
        ("rpc Resign(", "rpc GiveUp(", 'RPC "Resign"'),
        ('java_package = "thera.v1"', 'java_package = "thera"', "java_package"),
    ],
)
def test_a_break_fails(tmp_path, old, new, complaint):
    done = check_after(tmp_path, old, new)
    assert done.returncode != 0
    assert complaint in done.stdout
