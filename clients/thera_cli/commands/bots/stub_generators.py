"""Finds each language's generators and runs them."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from importlib import metadata, resources
from pathlib import Path

from thera_cli.errors import CommandError
from thera_games.text import with_stop

GO_IMPORT_PATH = "thera/v1"


class Language(StrEnum):
    PYTHON = "python"
    TYPESCRIPT = "typescript"
    GO = "go"
    CPP = "cpp"
    JAVA = "java"
    CSHARP = "csharp"
    RUBY = "ruby"
    PROTO = "proto"


@dataclass(frozen=True)
class Tool:
    """A program that some language needs, and what each installer calls it."""

    names: tuple[str, ...]
    apt: str = ""
    brew: str = ""
    npm: str = ""
    go: str = ""
    nuget: str = ""


@dataclass(frozen=True)
class Generator:
    """One `--NAME_out` of protoc: built in, or else the work of `plugin`."""

    name: str
    plugin: Tool | None = None
    services_only: bool = False
    if_missing: str = ""
    """If set, the other generators can do without it, and this is what to say."""


_PROTOC = Tool(("protoc",), apt="protobuf-compiler", brew="protobuf")
# Later versions need Node.js 22.
_ES = Tool(("protoc-gen-es",), npm="@bufbuild/protoc-gen-es@2.13 @bufbuild/protobuf@2.13")
_GO = Tool(
    ("protoc-gen-go",), apt="protoc-gen-go", go="google.golang.org/protobuf/cmd/protoc-gen-go"
)
_GO_GRPC = Tool(
    ("protoc-gen-go-grpc",),
    apt="protoc-gen-go-grpc",
    go="google.golang.org/grpc/cmd/protoc-gen-go-grpc",
)
_CPP_GRPC = Tool(("grpc_cpp_plugin",), apt="protobuf-compiler-grpc", brew="grpc")
_JAVA_GRPC = Tool(
    ("protoc-gen-grpc-java", "grpc_java_plugin"),
    apt="protobuf-compiler-grpc-java-plugin",
    brew="protoc-gen-grpc-java",
)
_RUBY_GRPC = Tool(
    ("grpc_ruby_plugin", "grpc_tools_ruby_protoc_plugin"), apt="protobuf-compiler-grpc", brew="grpc"
)
# Debian has no package of it.
_CSHARP_GRPC = Tool(("grpc_csharp_plugin",), nuget="grpc.tools")
_NO_CSHARP_SERVICES = (
    "These are the messages alone. The service clients need grpc_csharp_plugin: run "
    "`dotnet add package Grpc.Tools` or `brew install grpc`, and then this command again."
)

_GENERATORS = {
    Language.PYTHON: [
        Generator("python"),
        Generator("pyi"),
        Generator("grpc_python", services_only=True),
    ],
    Language.TYPESCRIPT: [Generator("es", _ES)],
    Language.GO: [Generator("go", _GO), Generator("go-grpc", _GO_GRPC, services_only=True)],
    Language.CPP: [Generator("cpp"), Generator("grpc-cpp", _CPP_GRPC, services_only=True)],
    Language.JAVA: [Generator("java"), Generator("grpc-java", _JAVA_GRPC, services_only=True)],
    Language.CSHARP: [
        Generator("csharp"),
        Generator("grpc-csharp", _CSHARP_GRPC, services_only=True, if_missing=_NO_CSHARP_SERVICES),
    ],
    Language.RUBY: [Generator("ruby"), Generator("grpc-ruby", _RUBY_GRPC, services_only=True)],
    Language.PROTO: [],
}

# protoc itself writes their messages, which must suit the protobuf library installed beside it.
_NEED_SYSTEM_PROTOC = {Language.CPP, Language.JAVA, Language.CSHARP, Language.RUBY}


def generate(
    language: Language,
    out: Path,
    *,
    go_import_path: str = GO_IMPORT_PATH,
    go_module: str | None = None,
) -> list[Path]:
    """Write the stubs under `out` and return their paths. A generator's failure writes nothing."""
    generators = [each for each in _GENERATORS[language] if not _is_left_out(each, out)]
    tools = [_PROTOC] if language in _NEED_SYSTEM_PROTOC else []
    programs = _find_all([*tools, *(each.plugin for each in generators if each.plugin)], out)
    protoc = (
        [programs[_PROTOC], f"-I{resources.files('grpc_tools') / '_proto'}"]
        if tools
        else [sys.executable, "-m", "grpc_tools.protoc"]
    )
    with tempfile.TemporaryDirectory() as folder:
        source, made = Path(folder, "source"), Path(folder, "made")
        protos = _copy_protos(source)
        services = [name for name in protos if b"\nservice " in (source / name).read_bytes()]
        options = _options(language, protos, go_import_path, go_module)
        # C#'s generators make no folders of their own.
        place = "thera/v1" if language is Language.CSHARP else "."
        (made / place).mkdir(parents=True)
        for generator in generators:
            name = generator.name
            flags = [
                "-I.",
                f"--{name}_out=../made/{place}",
                *(f"--{name}_opt={o}" for o in options),
            ]
            if generator.plugin:
                flags.append(f"--plugin=protoc-gen-{name}={programs[generator.plugin]}")
            _run([*protoc, *flags, *(services if generator.services_only else protos)], source)
        files = _copy_tree(made if generators else source, out)
    if language is Language.PYTHON:
        # Without these, an installed `thera` would win over the stubs beside a script.
        markers = [out / "thera" / "__init__.py", out / "thera" / "v1" / "__init__.py"]
        for marker in markers:
            marker.touch()
        return [*markers, *files]
    return files


def what_is_left_out(language: Language, out: Path) -> list[str]:
    return [each.if_missing for each in _GENERATORS[language] if _is_left_out(each, out)]


def _is_left_out(generator: Generator, out: Path) -> bool:
    return bool(generator.if_missing and generator.plugin and not _find(generator.plugin, out))


def runtime_needed(language: Language) -> str | None:
    """The libraries that the stubs need, where their versions matter."""
    if language is Language.PYTHON:
        return f"grpcio {metadata.version('grpcio-tools')} or later, and a protobuf as recent"
    if language is Language.GO:
        return (
            "google.golang.org/grpc and google.golang.org/protobuf. From Debian, that is `sudo apt "
            "install golang-google-grpc-dev golang-google-protobuf-dev "
            "golang-github-golang-protobuf-1-5-dev`: without the last, the first call panics"
        )
    if language not in _NEED_SYSTEM_PROTOC:
        return None
    version = _run([shutil.which("protoc") or "protoc", "--version"], Path()).split()[-1]
    return f"gRPC, and the protobuf library of protoc {version}"


def _options(language: Language, protos: Sequence[str], path: str, module: str | None) -> list[str]:
    if language is Language.TYPESCRIPT:
        return ["target=ts", "import_extension=js"]
    if language is Language.GO:
        mapping = [f"M{name}={path};therav1" for name in protos]
        return [*mapping, f"module={module}"] if module else mapping
    return []


def _copy_protos(root: Path) -> list[str]:
    """Copy the .proto files under `root`, and return the names by which they import each other."""
    (root / "thera" / "v1").mkdir(parents=True)
    names = []
    for file in (resources.files("thera") / "v1").iterdir():
        if file.name.endswith(".proto"):
            names.append(f"thera/v1/{file.name}")
            (root / names[-1]).write_bytes(file.read_bytes())
    return sorted(names)


def _copy_tree(source: Path, out: Path) -> list[Path]:
    """Files that would not change keep their times, so that a build does not start over."""
    targets = []
    for file in sorted(path for path in source.rglob("*") if path.is_file()):
        target, content = out / file.relative_to(source), file.read_bytes()
        if not target.is_file() or target.read_bytes() != content:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(content)
        targets.append(target)
    return targets


def _run(command: Sequence[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        said = re.sub(r"\s+", " ", done.stderr).strip()
        raise CommandError(
            with_stop(f"Running protoc failed with status {done.returncode}: {said[:500]}")
        )
    return done.stdout


def _find_all(tools: Sequence[Tool], out: Path) -> dict[Tool, str]:
    found = {tool: path for tool in tools if (path := _find(tool, out))}
    if missing := [tool for tool in tools if tool not in found]:
        names = " and ".join(tool.names[0] for tool in missing)
        raise CommandError(f"Cannot find {names}: run {_install_commands(missing)}.")
    return found


def _find(tool: Tool, out: Path) -> str | None:
    """Look on PATH, and where the tool's own installer puts it."""
    folders: list[str | Path] = [*os.get_exec_path()]
    if tool.npm:
        # A project's own copy comes first: it matches the project's runtime.
        projects = [out.resolve(), *out.resolve().parents, Path.cwd(), *Path.cwd().parents]
        folders[:0] = [project / "node_modules" / ".bin" for project in projects]
    if tool.go:
        gopath = os.environ.get("GOPATH", "").split(os.pathsep)[0] or Path.home() / "go"
        folders.append(os.environ.get("GOBIN") or Path(gopath, "bin"))
    if tool.nuget:
        packages = Path(os.environ.get("NUGET_PACKAGES") or Path.home() / ".nuget" / "packages")
        system = {"darwin": "macosx", "win32": "windows"}.get(sys.platform, sys.platform)
        is_arm = system == "linux" and platform.machine() == "aarch64"
        tools = f"{tool.nuget}/*/tools/{system}_{'arm64' if is_arm else 'x64'}"
        folders += sorted(packages.glob(tools), reverse=True)
    search = os.pathsep.join(map(str, folders))
    paths = (shutil.which(name, path=search) for name in tool.names)
    return next((str(Path(path).absolute()) for path in paths if path), None)


def _install_commands(tools: Sequence[Tool]) -> str:
    ways = []
    if all(tool.npm for tool in tools):
        ways.append(f"`npm install {' '.join(tool.npm for tool in tools)}`")
    if all(tool.go for tool in tools):
        ways.append(f"`{' && '.join(f'go install {tool.go}@latest' for tool in tools)}`")
    if all(tool.apt for tool in tools):
        ways.append(f"`sudo apt install {' '.join(tool.apt for tool in tools)}` (Debian, Ubuntu)")
    if all(tool.brew for tool in tools):
        ways.append(f"`brew install {' '.join(tool.brew for tool in tools)}` (macOS)")
    return " or ".join(ways)
