"""Importing a bot's file as Python would, so that pickle and spawned processes find it again.

A file has its ordinary name, such as `climber` or `teambot.player`. If a library has that name, the
file is a submodule of this one, whose name spells its path.
"""

import os
import re
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType

__path__: list[str] = []

_RELATIVE_IMPORT = re.compile(rb"^\s*from\s+\.", re.MULTILINE)


def import_file(file: Path) -> ModuleType:
    """Raises whatever the file does. The path is absolute."""
    root = file.parent
    if _RELATIVE_IMPORT.search(file.read_bytes()):
        root = root.parent  # A package need not have an __init__.py.
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    # Last on the path, so that a bot can import its neighbours but they shadow no library.
    for folder in map(str, (root, file.parent, Path.cwd())):
        if folder not in sys.path:
            sys.path.append(folder)
    name = _ordinary_name(file, root) or f"{__name__}.{os.fsencode(file).hex()}"
    arguments, sys.argv = sys.argv, [str(file)]  # Thera's own are not for the file to parse.
    try:
        return import_module(name)
    finally:
        sys.argv = arguments


def _ordinary_name(file: Path, root: Path) -> str | None:
    """None if importing that name would give something else."""
    parts = file.relative_to(root).with_suffix("").parts
    if file.suffix != ".py" or any("." in part for part in parts):
        return None
    with suppress(ValueError):  # __main__ has no spec
        if top := find_spec(parts[0]):
            places = top.submodule_search_locations or [top.origin or ""]
            ours = root / file.relative_to(root).parts[0]
            if ours in (Path(place).resolve() for place in places):
                return ".".join(parts).removesuffix(".__init__")
    return None


class _ByPath:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, spelt = name.rpartition(".")
        if package != __name__:
            return None
        file = os.fsdecode(bytes.fromhex(spelt))
        return spec_from_file_location(name, file, loader=SourceFileLoader(name, file))


sys.meta_path.append(_ByPath)
