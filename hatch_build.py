"""Builds the package `thera`: the protos, their generated Python, and the browser client."""

import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

ROOT = Path(__file__).parent
PACKAGE = ROOT / "generated" / "thera"


def generate() -> None:
    """Write `thera.v1`, with each .proto file beside its module."""
    sources = sorted((ROOT / "protos").rglob("*.proto"))
    (PACKAGE / "v1").mkdir(parents=True, exist_ok=True)
    outputs = [f"--{kind}_out=generated" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")]
    plugins = [
        f"--plugin=protoc-gen-{name}={_script(f'protoc-gen-{name}')}"
        for name in ("mypy", "mypy_grpc")
    ]
    names = [str(source.relative_to(ROOT)) for source in sources]
    command = [sys.executable, "-m", "grpc_tools.protoc", "-Iprotos", *plugins, *outputs, *names]
    subprocess.run([*command, "--mypy_opt=quiet", "--mypy_grpc_opt=quiet"], cwd=ROOT, check=True)
    for source in sources:
        shutil.copyfile(source, PACKAGE / "v1" / source.name)
    for marker in ("__init__.py", "py.typed", "v1/__init__.py"):
        (PACKAGE / marker).touch()


def _script(name: str) -> str:
    return shutil.which(name, path=Path(sys.executable).parent) or shutil.which(name) or name


class BuildHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        generate()
        if version == "editable":
            if not (PACKAGE / "web").exists():
                (PACKAGE / "web").symlink_to(Path("..", "..", "clients", "web"))
            return
        files = [PACKAGE / "__init__.py", PACKAGE / "py.typed", *(PACKAGE / "v1").glob("*.*")]
        for file in files:
            build_data["force_include"][str(file)] = file.relative_to(PACKAGE.parent).as_posix()


if __name__ == "__main__":
    generate()
