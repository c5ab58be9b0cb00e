"""A program that follows the user docs of a release still finds all that it uses."""

import asyncio
import inspect
import json
import pkgutil
import tomllib
from pathlib import Path

import pytest

from tests.cli.commands.test_analyse import SPOILED
from tests.rig import ServerProcess, thera
from thera_cli.main import COMMANDS, load_command
from thera_client import Client
from thera_server.settings import Settings

SURFACE = tomllib.loads(Path(__file__).with_name("surface.toml").read_text())


def accepts(function, arguments):
    """Whether a call that is written as in surface.toml still works."""
    signature = inspect.signature(function)
    words = [word for word in arguments.split(", ") if word]
    if "self" in signature.parameters:
        words.insert(0, "self")
    by_place = [word.lstrip("*") for word in words if not word.endswith("=")]
    try:
        signature.bind(*by_place, **{word[:-1]: None for word in words if word.endswith("=")})
    except TypeError:
        return False
    return list(signature.parameters)[: len(by_place)] == by_place


def has(owner, member):
    name, is_call, arguments = member.removesuffix(")").partition("(")
    if is_call:
        return hasattr(owner, name) and accepts(getattr(owner, name), arguments)
    annotated = (inspect.get_annotations(each) for each in getattr(owner, "__mro__", ()))
    return hasattr(owner, name) or any(name in each for each in annotated)


@pytest.mark.parametrize("path", SURFACE["python"])
def test_python_names_and_calls_are_still_there(path):
    owner = pkgutil.resolve_name(path)
    assert [member for member in SURFACE["python"][path] if not has(owner, member)] == []


def commands():
    found = {name: load_command(name) for name in COMMANDS}
    return found | {
        f"{name} {word}": subcommand
        for name, command in found.items()
        for word, subcommand in getattr(command, "commands", {}).items()
    }


def test_commands_and_flags_are_still_there():
    now = commands()
    for name, flags in SURFACE["commands"].items():
        known = {flag for each in now[name].params for flag in (*each.opts, *each.secondary_opts)}
        assert set(flags) <= known, name


def test_variables_are_still_there():
    known = {f"THERA_{name.upper()}" for name in Settings.model_fields}
    known |= {each.envvar for command in commands().values() for each in command.params}
    assert set(SURFACE["variables"]) <= known


async def play_a_match(address):
    async with (
        Client(address, name="ann", remember=False) as ann,
        Client(address, name="bob", remember=False) as bob,
    ):
        await bob.sign_in()
        match = (await ann.create_match("akrotiri", ["ann", "bob"], clock="5m+3s")).match
        await bob.join_match(match.id)
        await bob.resign(match.id)
        return match.id


def fields(value, path=""):
    """The path of each field, such as `outcome.ranks`."""
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    if isinstance(value, dict):
        inner = (fields(item, f"{path}{key}.") for key, item in value.items())
        return {f"{path}{key}" for key in value}.union(*inner)
    return set()


@pytest.mark.slow
def test_json_fields_are_still_there(tmp_path):
    results, opening, spoiled = (tmp_path / name for name in ("results", "opening", "spoiled"))
    opening.write_text('{"format": 1, "game": "santorini", "actions": ["b2", "d4", "b4", "d2"]}')
    spoiled.write_text(json.dumps(SPOILED))
    with ServerProcess(tmp_path, "--log-format", "json") as server:
        env = {"THERA_SERVER": server.address, "XDG_CONFIG_HOME": str(tmp_path)}
        match_id = asyncio.run(play_a_match(server.address))
        made = thera("tournament", "create", "santorini", "--entrant", "ann,bob", env=env)
        runs = [
            ["export", match_id],
            ["hint", opening, "--json", "--think", 0.01],
            [
                *("arena", "santorini", "random", "random", "--matches", 2, "--json"),
                *("--sprt", 0, 20, "--server", server.address, "--out", results),
            ],
            ["replay", results, "--json"],
            ["analyse", spoiled, "--json", "--bot", "mcts", "--think", 0.01],
            ["tournament", "show", made.stdout.strip(), "--json"],
        ]
        outputs = {words[0]: thera(*words, env=env).stdout.splitlines() for words in runs}
        outputs["log"] = [line for line in server.log.splitlines() if "match_id" in line]
    outputs["arena --out"] = results.read_text().splitlines()
    for name, shown in SURFACE["json"].items():
        assert set(shown) <= fields([json.loads(line) for line in outputs[name]]), name
