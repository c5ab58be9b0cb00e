"""`thera new-game`."""

import shlex
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Annotated

import typer

from thera_cli.errors import CommandError
from thera_games.registry import check_name
from thera_system.text import printable


def new_game(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Small letters, digits and underscores.")
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder to write. [default: NAME]")
    ] = None,
) -> None:
    """Write a package with a small game that already works, for you to change."""
    check_name(name)
    folder, module = out or Path(name), f"{name}_game"
    words = {
        "name": name,
        "module": module,
        "kind": name.title().replace("_", "") + "Game",
        "package": f"thera-{module.replace('_', '-')}",
    }
    templates = {
        folder / "pyproject.toml": "pyproject.toml.in",
        folder / f"{module}.py": "game.py.in",
        folder / f"test_{module}.py": "test_game.py.in",
    }
    if taken := [path for path in templates if path.exists()]:
        raise CommandError(f"The file {taken[0]} exists already: choose another folder with --out.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, template in templates.items():
        text = files(__package__).joinpath("template", template).read_text(encoding="utf-8")
        path.write_text(Template(text).substitute(words), encoding="utf-8")
    place = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    print(printable(f"The game is in {folder / f'{module}.py'}. Next, where Thera is installed:"))
    print(printable(f"  pip install --editable {place}"), f"  thera check-game {name}", sep="\n")
