"""Lists what programs can depend on in the Thera that runs this.

surfaces/ has a file for each release, with what was new in it. To write the next:

    python -m tests.released.surface > new.json && mv new.json tests/released/surfaces/3.json
"""

import asyncio
import importlib
import inspect
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

import typer

import thera_client
from tests.cli.commands.test_analyse import SPOILED
from tests.rig import THERA, ServerProcess, thera
from thera_cli.main import COMMANDS
from thera_server.settings import Settings

# The names that the docs give. None stands for all of the module's __all__.
PUBLIC = {
    "thera_client": None,
    "thera_games.akrotiri": None,
    "thera_games.akrotiri.pieces": "Colour Goal Resource Shape Terrain Tile",
    "thera_games.game": "Action BadRules Game GameError IllegalAction Option Outcome Rules State "
    "UnreadableAction View",
    "thera_games.generic": None,
    "thera_games.kit": None,
    "thera_games.records": None,
    "thera_games.registry": "GAMES find_game",
    "thera_games.santorini": None,
    "thera_bots.analysis": "Analysis",
    "thera_bots.rl": None,
    "thera_bots.rl.example": "Climber",
    "thera_bots.santorini_search": "analyse warm_up",
    "thera_bots.search": "Engine SearchBot",
}
# Members that only Thera's other packages use, and that no doc names.
_INNER = re.compile(
    r"\.(GenericState\.|Generic(Action|View)\.__init__|GenericView\.sent_picture|Picture\.check"
    r"|GenericGame\.(describe|draw|fixed_notations|ids|resume)|SantoriniState\.list_moves)"
)


def released(part):
    """The rows of all releases."""
    files = sorted(Path(__file__).with_name("surfaces").glob("*.json"))
    return [row for file in files for row in json.loads(file.read_text())[part]]


def python_names():
    """For each name, its parameters if it is a function, and its abstract methods if a class."""
    found = {}
    for module_name, names in PUBLIC.items():
        module = importlib.import_module(module_name)
        for name in names.split() if names else module.__all__:
            found |= _describe(f"{module_name}.{name}", getattr(module, name))
    return {name: facts for name, facts in found.items() if not _INNER.search(name)}


def _describe(path, value):
    if inspect.isfunction(value) or inspect.ismethod(value):
        parameters = inspect.signature(value).parameters.values()
        return {
            path: {
                "async": inspect.iscoroutinefunction(value),
                "parameters": [[each.name, each.kind.name, _default(each)] for each in parameters],
            }
        }
    if not _is_ours(value):
        return {path: {}}
    found = {path: {"abstract": sorted(getattr(value, "__abstractmethods__", ()))}}
    for owner in filter(_is_ours, value.__mro__):
        for name in {*vars(owner), *vars(owner).get("__annotations__", ())}:
            if name == "__init__" or not name.startswith("_"):
                member = getattr(value, name, None)
                found |= _describe(f"{path}.{name}", None if _is_ours(member) else member)
    return found


def _is_ours(value):
    return inspect.isclass(value) and value.__module__.startswith("thera_")


def _default(parameter):
    """None if it has none. Of an object, only that there is one."""
    if parameter.default is parameter.empty:
        return None
    simple = isinstance(parameter.default, str | int | float | tuple | None)
    return repr(parameter.default) if simple else "..."


def command_words():
    """Each command, argument, flag and variable, as a line."""
    words = {f"THERA_{name.upper()}" for name in Settings.model_fields}
    for name in COMMANDS:
        module = COMMANDS[name] if isinstance(COMMANDS, dict) else f"thera_cli.{name}"
        words |= set(_words(name, typer.main.get_command(importlib.import_module(module).app)))
    return sorted(words)


def _words(path, command):
    yield path
    arguments = [each for each in command.params if each.param_type_name == "argument"]
    yield from (f"{path} (argument {place + 1})" for place in range(len(arguments)))
    for option in (each for each in command.params if each not in arguments):
        yield from (f"{path} {flag}" for flag in (*option.opts, *option.secondary_opts))
        if option.envvar:
            yield option.envvar
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _words(f"{path} {name}", subcommand)


def json_fields(folder):
    """Each field of each command's JSON, with the type of its value, from a real server."""
    arena_file, records = folder / "arena.jsonl", folder / "records.jsonl"
    records.write_text('{"format": 1, "game": "santorini", "actions": ["b2", "d4", "b4", "d2"]}')
    (spoiled := folder / "spoiled.jsonl").write_text(json.dumps(SPOILED))
    with ServerProcess(folder, "--log-format", "json") as server:
        env = {"THERA_SERVER": server.address, "THERA_NAME": "ann", "XDG_CONFIG_HOME": str(folder)}
        token = thera("token", env=env).stdout  # Saved first, so that the bot has an owner.
        bot_command = [*THERA, "bot", "random", "--name", "bot", "--quiet"]
        with subprocess.Popen(bot_command, env=os.environ | env) as bot:
            try:
                match_id = asyncio.run(_play(server.address, token))
                flags = ("--entrant", "bot", "--entrant", "bob")
                made = thera("tournament", "create", "santorini", *flags, env=env)
                tournament_id = made.stdout.strip()
                commands = [
                    ["games", "--json"],
                    ["online", "--json"],
                    ["matches", "--json"],
                    ["challenges", "--json"],
                    ["leaderboard", "akrotiri", "--json"],
                    ["token", "--json"],
                    ["export", match_id],
                    ["admin", "players", "--json", "--data", server.data],
                    ["hint", records, "--json", "--think", 0.01],
                    [
                        *("arena", "santorini", "random", "random", "--matches", 2, "--json"),
                        *("--sprt", 0, 20, "--server", server.address, "--out", arena_file),
                    ],
                    ["replay", arena_file, "--json"],
                    ["analyse", spoiled, "--json", "--bot", "mcts", "--think", 0.01],
                    ["tournament", "show", tournament_id, "--json"],
                ]
                outputs = {words[0]: thera(*words, env=env).stdout for words in commands}
            finally:
                bot.terminate()
        log = [line for line in server.log.splitlines() if "match_id" in line]
    outputs |= {"arena --out": arena_file.read_text(), "log": "\n".join(log)}
    return sorted(
        {
            field
            for name, output in outputs.items()
            for line in output.splitlines()
            for field in _fields(f"{name} ", json.loads(line))
        }
    )


async def _play(address, token):
    """Leaves a finished rated match, whose id it returns, an aborted one and a challenge."""
    async with (
        thera_client.Client(address, token=token.strip(), remember=False) as ann,
        thera_client.Client(address, name="bob", remember=False) as bob,
    ):
        while not [each async for each in ann.list_online_players()]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        await bob.create_match("santorini", ["bob", "ann"])
        await bob.leave_match((await bob.create_match("santorini")).match.id)
        created = await ann.create_match("akrotiri", ["ann", "bot"], clock="5m+3s", rated=True)
        async for update in ann.watch(created.match.id):
            if update.HasField("legal"):
                await ann.act(update.match_id, update.version, update.legal.ids[0])
        while not [each async for each in ann.list_ratings("akrotiri")]:  # noqa: ASYNC110
            await asyncio.sleep(0.05)
        return created.match.id


_BY_CHANCE = ("elo", "interval[]", "wins_in")
"""These are a number or null, as the matches go."""


def _fields(path, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _fields(f"{path}.{key}", item)
    elif isinstance(value, list):
        for item in value:
            yield from _fields(f"{path}[]", item)
    elif path.endswith(_BY_CHANCE) or value is None:
        yield path
    else:
        yield f"{path}: {({str: 'text', bool: 'boolean'}).get(type(value), 'number')}"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        surface = {
            "python": [[name, facts] for name, facts in sorted(python_names().items())],
            "commands": command_words(),
            "json": json_fields(Path(scratch)),
        }
    for part, rows in surface.items():
        known = released(part)
        rows[:] = [row for row in rows if row not in known]
    parts = (
        f'"{part}": [\n' + ",\n".join(map(json.dumps, rows)) + "\n]"
        for part, rows in surface.items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")
