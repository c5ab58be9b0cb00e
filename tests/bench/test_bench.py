"""A tiny run of the real benchmark. Nothing here depends on how fast it is."""

import json
import os
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.rig import require_tool

FEWEST_ACTIONS_IN_A_MATCH = 5


def processes_in(folder):
    processes = psutil.process_iter(["cwd"])
    return [each for each in processes if (each.info["cwd"] or "").startswith(str(folder))]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the benchmark runs on Linux only")
def test_quick_run_counts_real_actions_on_every_server_and_leaves_nothing_behind(tmp_path):
    require_tool("npm")
    folder, file = tmp_path / "stores", tmp_path / "report.json"
    flags = ["--quick", "--only", "throughput", "--json", file, "--folder", folder]

    output = subprocess.check_output(
        [sys.executable, "-m", "bench", *flags], cwd=Path(__file__).parents[2], text=True
    )

    report = json.loads(file.read_text("utf-8"))
    assert report["machine"]["cores"] == len(os.sched_getaffinity(0))
    throughput = report["scenarios"]["throughput"]
    assert list(throughput["figures"]) == ["Thera", "boardgame.io", "Colyseus"]
    for figures in throughput["figures"].values():
        matches = figures["matches finished"]["median"]
        assert matches >= report["sizes"]["matches"]
        assert figures["actions"]["median"] >= FEWEST_ACTIONS_IN_A_MATCH * matches
    thera = {name: figure["median"] for name, figure in throughput["figures"]["Thera"].items()}
    assert thera["CPU for an action, µs"] == pytest.approx(
        thera["of that the node, µs"] + thera["of that Redis, µs"]
    )
    marks = throughput["marks"]
    assert [mark["limit"] for mark in marks] == [2, 1]
    for mark in marks:
        assert f"{'met' if mark['met'] else 'MISSED':<7}{mark['name']}" in output
    assert not list(folder.iterdir())
    assert not processes_in(folder)
