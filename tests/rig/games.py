"""Makes game packages visible to the processes of one test, and to no other."""

import os
import tempfile
import tomllib
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from thera_games.registry import registered

ROOT = Path(__file__).parents[2]
EXAMPLES, OPENSPIEL = ROOT / "games" / "examples", ROOT / "games" / "openspiel"


def installed(folder, *packages, **entry_points):
    """The environment of a process that finds these packages' games, and any others named."""
    for package in packages:
        project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
        entry_points |= project["entry-points"]["thera.games"]
    info = Path(folder, "test_games-1.dist-info")
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: test-games\nVersion: 1\n")
    lines = [f"{name} = {value}" for name, value in entry_points.items()]
    (info / "entry_points.txt").write_text("\n".join(["[thera.games]", *lines]))
    return {"PYTHONPATH": os.pathsep.join(map(str, [folder, *packages, ROOT]))}


@contextmanager
def hosted(*classes):
    """Nodes that this process starts meanwhile have these games, and so do its clients."""
    names = {kind.name: f"{kind.__module__}:{kind.__name__}" for kind in classes}
    with ExitStack() as stack:
        path = installed(stack.enter_context(tempfile.TemporaryDirectory()), **names)["PYTHONPATH"]
        stack.enter_context(patch.dict(os.environ, PYTHONPATH=f"{path}{os.pathsep}{EXAMPLES}"))
        for kind in classes:
            stack.enter_context(registered(kind()))
        yield
