"""Small bots in sandboxes, asked with no server."""

import tempfile
import textwrap
from contextlib import asynccontextmanager
from pathlib import Path

import psutil

from thera.v1.game_pb2 import View
from thera.v1.match_pb2 import Update
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.sandbox.limits import Limits
from thera_games import wire
from thera_games.registry import find_game

GAME = find_game("santorini")
STATE = GAME.start(GAME.rules(), {})
RULES = wire.rules_to_proto(GAME.rules())
TURN = Update(
    seat=0,
    to_move=0,
    view=View.FromString(wire.pack_view(STATE.view(0))),
    legal={"ids": STATE.legal_ids()},
)
LIMITS = Limits()

_PROGRAM = """
import errno, os, signal, sys, time

def say(*words):
    print(*words, file=sys.stderr)

def attempt(call, *arguments):
    try:
        call(*arguments)
        say("done")
    except OSError as error:
        say(errno.errorcode[error.errno])

for line in sys.stdin:
{turn}
    print({action})
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).write_text(textwrap.dedent(text))
    return folder


@asynccontextmanager
async def started(sandbox, folder, run, limits=LIMITS, rules=RULES, seed=None):
    with claim_core() as core:
        async with sandbox.start(folder, run, rules, limits, core, seed) as bot:
            yield bot


@asynccontextmanager
async def program(sandbox, turn, limits=LIMITS):
    """A loaded `stdio:` bot that runs this Python in each turn, and then answers."""
    code = textwrap.indent(textwrap.dedent(turn), "    ")
    with tempfile.TemporaryDirectory() as name:
        source = _PROGRAM.format(turn=code, action=STATE.legal_ids()[0])
        folder = write(Path(name), {"main.py": source})
        async with started(sandbox, folder, "stdio:exec python -S main.py", limits) as bot:
            await bot.load()
            yield bot


async def said(sandbox, turn, limits=LIMITS):
    """The words that such a bot says in one turn."""
    async with program(sandbox, turn, limits) as bot:
        await bot.answer(TURN, 1, 30)
        return bot.take_output().split()


def bots_processes(parent=None):
    family = psutil.Process(parent).children(recursive=True)
    return [each for each in family if each.cmdline()[-2:] == ["-S", "main.py"]]
