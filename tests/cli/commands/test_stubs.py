"""`thera stubs`. The example bots in tests/languages compile and run what it writes."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.rig import require_tool
from thera_cli.main import main

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def stubs(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and gives its status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(["stubs", *map(str, arguments)])
        return ended.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def tools(tmp_path_factory, monkeypatch):
    """The only folder on PATH, and empty."""
    folder = tmp_path_factory.mktemp("tools")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setenv("GOBIN", str(folder))
    return folder


def contents(folder, pattern="*.*"):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob(pattern)}


def test_proto_gives_the_protocol_as_it_is_written(stubs, tools, tmp_path):
    assert stubs("proto", "--out", "a/b")[0] == 0
    assert contents(tmp_path / "a/b") == contents(ROOT / "protos", "*.proto")


def test_python_stubs_need_no_tools_and_win_over_the_installed_package(stubs, tools, tmp_path):
    out = tmp_path / "a b:c=é"
    assert stubs("python", "--out", out)[0] == 0
    code = "import thera.v1.match_service_pb2_grpc as m; m.MatchServiceStub; print(m.__file__)"
    found = subprocess.check_output([sys.executable, "-c", code], cwd=out, text=True)
    assert Path(found.strip()).parent == out / "thera/v1"


def test_a_second_run_mends_stubs_and_leaves_the_rest_alone(stubs, tmp_path):
    stubs("proto", "--out", ".")
    changed, same, own = (tmp_path / "thera/v1" / n for n in ("game.proto", "match.proto", "own"))
    changed.write_text("spoilt")
    own.write_text("mine")
    written = same.stat().st_mtime_ns
    assert stubs("proto", "--out", ".")[0] == 0
    assert "service GameService" in changed.read_text()
    assert (own.read_text(), same.stat().st_mtime_ns) == ("mine", written)


@pytest.mark.parametrize(
    ("language", "command"),
    [
        ("typescript", "`npm install @bufbuild/protoc-gen-es"),
        ("go", "`go install google.golang.org/protobuf/cmd/protoc-gen-go@latest && go install "),
        ("go", "`sudo apt install protoc-gen-go protoc-gen-go-grpc`"),
        ("cpp", "`sudo apt install protobuf-compiler protobuf-compiler-grpc`"),
        ("java", "`sudo apt install protobuf-compiler protobuf-compiler-grpc-java-plugin`"),
        ("csharp", "`sudo apt install protobuf-compiler`"),
        ("ruby", "`sudo apt install protobuf-compiler protobuf-compiler-grpc`"),
        ("java", "`brew install protobuf protoc-gen-grpc-java`"),
    ],
)
def test_missing_generators_come_with_their_install_command(stubs, tools, language, command):
    status, said = stubs(language, "--out", "out")
    assert (status, said.count("\n")) == (1, 1)
    assert command in said
    assert not Path("out").exists()


def test_a_projects_own_generator_is_found_and_its_failure_told(stubs, tools, tmp_path):
    plugin = tmp_path / "bot/node_modules/.bin/protoc-gen-es"
    plugin.parent.mkdir(parents=True)
    plugin.write_text("#!/bin/sh\necho 'node is too old' >&2\nexit 3\n")
    plugin.chmod(0o755)
    status, said = stubs("typescript", "--out", "bot/src/gen")
    assert (status, said.count("\n")) == (1, 1)
    assert "node is too old" in said
    assert not Path("bot/src").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cobol", "--out", "x"], "'typescript'"),
        (["proto"], "--out"),
        (["proto", "--out", "go.mod"], "is a file"),
        (["proto", "--out", "go.mod/x"], "Not a directory"),
        (["python", "--out", "x", "--go-import-path", "a"], "`thera stubs go` only"),
        (["go", "--out", "x", "--go-import-path", "../up"], "not a Go import path"),
        (["go", "--out", "x", "--go-import-path", "a,paths=b"], "not a Go import path"),
        (["go", "--out", ".", "--go-import-path", "example.com/bots"], "outside example.com/bot,"),
    ],
)
def test_a_mistake_gets_one_sentence(stubs, tmp_path, arguments, cause):
    (tmp_path / "go.mod").write_text("module example.com/bot\n")
    status, said = stubs(*arguments)
    assert status != 0
    assert cause in said
    assert said.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["go.mod"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("go_mod", "wanted", "folder", "imported"),
    [
        (None, None, "thera/v1", "thera/v1"),
        (None, "example.com/pb", "example.com/pb", "example.com/pb"),
        ("// Mine\r\nmodule a.com/bot // too\r\n", None, "thera/v1", "a.com/bot/thera/v1"),
        ('module "a.com/bot"\n', "a.com/bot/internal/pb", "internal/pb", "a.com/bot/internal/pb"),
        ("module a.com/pb\n", "a.com/pb", ".", "a.com/pb"),
    ],
)
def test_go_stubs_lie_where_their_import_path_says(stubs, go_mod, wanted, folder, imported):
    require_tool("protoc-gen-go")
    require_tool("protoc-gen-go-grpc")
    if go_mod:
        Path("go.mod").write_text(go_mod)
    status, said = stubs("go", "--out", ".", *(["--go-import-path", wanted] if wanted else []))
    assert status == 0
    assert f'Import them as "{imported}"' in said
    assert "golang-github-golang-protobuf-1-5-dev" in said
    assert {path.parent for path in Path().rglob("*.go")} == {Path(folder)}
    assert "\npackage therav1\n" in Path(folder, "match_service_grpc.pb.go").read_text()


@pytest.mark.slow
def test_stubs_come_from_a_wheel_with_no_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for name in ("protos", "games", "server", "clients"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("node_modules"))
    for name in ("pyproject.toml", "hatch_build.py", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    # A comment that only this copy has shows whose files the command read.
    with (source / "protos/thera/v1/game.proto").open("a") as file:
        file.write("// From the wheel.\n")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd=source, check=True
    )
    zipfile.ZipFile(next(source.glob("dist/*.whl"))).extractall(site)
    shutil.rmtree(source)

    for language in ("proto", "python"):
        command = [sys.executable, "-m", "thera_cli", "stubs", language, "--out", tmp_path / "out"]
        subprocess.run(command, cwd=site, check=True)
    assert (tmp_path / "out/thera/v1/game.proto").read_text().endswith("// From the wheel.\n")
    assert (tmp_path / "out/thera/v1/match_service_pb2_grpc.py").is_file()


@pytest.mark.slow
def test_csharp_without_its_plugin_has_the_messages_and_says_what_is_missing(
    stubs, tmp_path, monkeypatch
):
    (tmp_path / "protoc").symlink_to(require_tool("protoc"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("NUGET_PACKAGES", str(tmp_path))
    status, said = stubs("csharp", "--out", ".")
    assert (status, "dotnet add package Grpc.Tools" in said) == (0, True)
    assert "class Update " in (tmp_path / "thera/v1/Match.cs").read_text()


@pytest.mark.slow
def test_csharp_stubs_parse(stubs, tmp_path):
    """Debian has a compiler, but not Google.Protobuf, so they cannot be linked."""
    compiler = require_tool("mcs")
    assert stubs("csharp", "--out", ".")[0] == 0
    files = list(tmp_path.glob("thera/v1/*.cs"))
    assert len(files) >= len(list((ROOT / "protos").rglob("*.proto")))
    subprocess.run([compiler, "--parse", *files], check=True)


@pytest.mark.slow
def test_ruby_stubs_play_a_match(stubs, start_server, tmp_path):
    require_tool("grpc_ruby_plugin")
    assert stubs("ruby", "--out", ".")[0] == 0
    script = Path(__file__).with_name("play_a_match.rb")
    command = [require_tool("ruby"), "-I", tmp_path, script, start_server().address]
    assert subprocess.check_output(command, text=True, timeout=120).split() in (
        ["1", "2"],
        ["2", "1"],
    )
