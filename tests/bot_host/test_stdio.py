"""Programs as bots, asked with no server."""

import asyncio
import json
import shlex
import sys
from functools import reduce
from pathlib import Path

import psutil
import pytest
from google.protobuf.json_format import MessageToDict

from tests.games.playing import random_match
from thera.v1.game_pb2 import View
from thera_bot_host.loading.registry import load_bot
from thera_bot_host.stdio import bot as stdio
from thera_bot_host.stdio.line import turn_line
from thera_bot_host.stdio.program import next_hold_ms
from thera_client import LocalTurn, TheraError
from thera_client.thoughts import BotFault
from thera_games import wire
from thera_games.registry import find_game

PROGRAM = Path(__file__).parents[1] / "arena/line_bot.py"
GAME = find_game("santorini")
STATE = GAME.start(GAME.rules(), {})


def program(*words):
    return load_bot(f"stdio:{shlex.join([sys.executable, '-S', str(PROGRAM), *words])}")


def turn():
    return LocalTurn(STATE.view(0), STATE.legal_actions(), 0.5, match_id="m", version=3)


async def test_a_turn_is_one_line_that_stands_alone_and_the_end_of_input_is_the_stop(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SAVED", str(tmp_path / "saved"))
    monkeypatch.setattr("thera_client.thoughts.NOTE_LENGTH", 10_000)
    bot, asked = program("echo"), turn()
    async with stdio.running(bot):
        assert await bot().choose(asked) == STATE.legal_ids()[0]
    line = json.loads(asked.noted)
    assert 0 <= line.pop("budget") <= 0.5
    assert line.pop("view")["levels"] == [0] * 25
    assert line == {
        "match_id": "m",
        "version": 3,
        "game": "santorini",
        "rules": {"seats": 2, "options": dict(GAME.rules().options)},
        "seat": 0,
        "legal": [str(action) for action in STATE.legal_actions()],
        "legal_ids": list(STATE.legal_ids()),
    }
    assert (tmp_path / "saved").exists()


@pytest.mark.parametrize(("name", "seats"), [("santorini", 2), ("santorini", 3), ("akrotiri", 2)])
def test_every_view_of_a_match_is_written_as_protobuf_writes_it(name, seats):
    _, states = random_match(find_game(name).rules(seats), 1)
    for state in states[:-1]:
        view = state.view(state.to_move)
        message = getattr(View.FromString(wire.pack_view(view)), name)
        line = json.loads(turn_line(LocalTurn(view, state.legal_actions(), 0.5), []))
        assert line["view"] == MessageToDict(
            message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
        )


@pytest.mark.parametrize(
    ("answers_ms", "hold_ms"),
    [([0.1], 3), ([0.1] * 10, 20), ([0.1] * 10 + [8], 15), ([10] * 10, 3), ([0.1] * 10 + [50], 0)],
)
def test_only_instant_answers_earn_a_long_hold_of_the_event_loop(answers_ms, hold_ms):
    assert reduce(next_hold_ms, answers_ms, 0) == hold_ms


async def test_turns_at_once_get_a_copy_each_and_copies_are_reused():
    def copies():
        mine = psutil.Process().children()
        return [each for each in mine if each not in before]

    bot, before = program("plain"), psutil.Process().children()
    async with stdio.running(bot):
        for _ in range(2):
            chosen = await asyncio.gather(*(bot().choose(turn()) for _ in range(3)))
            assert chosen == [STATE.legal_ids()[21]] * 3
            assert len(copies()) == 3
    assert not copies()


@pytest.mark.parametrize(
    ("mistake", "cause", "words"),
    [
        ("banner", "illegal", "printed 'MyBot 1.0 ready', which is no action"),
        ("debugging", "illegal", "print debugging to standard error"),
        ("twice", "illegal", "answered twice"),
        ("floods", "illegal", "floods its standard output"),
        ("illegal", "illegal", "not one of the turn's legal actions"),
        ("exits", "crashed", "exited with status 3 instead of answering"),
    ],
)
async def test_a_wrong_answer_is_named(mistake, cause, words):
    bot = program(mistake)
    async with stdio.running(bot):
        with pytest.raises(BotFault, match=words) as raised:
            await bot().choose(turn())
    assert raised.value.cause == cause


async def test_each_kind_of_silence_is_named(monkeypatch):
    monkeypatch.setattr(stdio, "hang_seconds", lambda think: 2)
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    expected = {
        "unflushed": "flush its standard output after each answer",
        "unended": "but no newline after it",
        "silent": "was waiting for more input",
        "hangs": "it hangs, waiting for something",
        "spins": "is still computing",
    }

    async def ask(mistake):
        bot = program(mistake)
        async with stdio.running(bot):
            with pytest.raises(BotFault, match=expected[mistake]) as raised:
                await bot().choose(turn())
        return raised.value.cause

    assert set(await asyncio.gather(*map(ask, expected))) == {"slow"}


async def test_an_answer_that_nobody_waits_for_does_not_reach_the_next_turn():
    bot = program()
    async with stdio.running(bot):
        abandoned = asyncio.create_task(bot().choose(turn()))
        await asyncio.sleep(0)
        abandoned.cancel()
        for version in range(4, 9):
            later = turn()
            later.version = version
            await bot().choose(later)
            assert later.noted == f"v{version}"


async def test_no_turn_waits_for_a_copy_that_is_starting_up(tmp_path):
    """The first two copies start up at once, and no later one ever does."""
    first, second, ready = (shlex.quote(str(tmp_path / name)) for name in ("1", "2", "ready"))
    script = shlex.join([sys.executable, "-S", str(PROGRAM)])
    loads = f"(mkdir {first} || mkdir {second}) 2>/dev/null || sleep 600; sleep 0.3; touch {ready}"
    bot = load_bot(f"stdio:{loads}; {script}")
    async with stdio.running(bot, spare=True):
        assert (tmp_path / "ready").exists()
        bot.pool.replace(await bot.pool.take())
        chosen = await asyncio.gather(*(bot().choose(turn()) for _ in range(4)))
    assert chosen == [STATE.legal_ids()[21]] * 4


async def test_a_program_that_is_not_there_is_a_bad_bot():
    with pytest.raises(TheraError, match="was not found"):
        async with stdio.running(load_bot("stdio:./no-such-program")):
            pass
    with pytest.raises(TheraError, match="names no program"):
        load_bot("stdio: ")
