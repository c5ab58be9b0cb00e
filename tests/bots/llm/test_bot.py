import asyncio
import json
import re
from random import Random

import pytest
from bluff import Bluff

from tests.arena.running import arena, records
from tests.bots.llm.stand_in import KEY, completion, failure
from tests.docs.pages import ROOT, blocks
from tests.rig import free_port, thera
from tests.rig.games import EXAMPLES, installed
from thera_bot_host.loading.registry import load_bot
from thera_bot_host.offline import Adviser
from thera_bots.llm import chat
from thera_bots.random_bot import RandomBot
from thera_client import Client, LocalTurn, Runner, TheraError
from thera_client.thoughts import BotFault
from thera_games.records import Moment, Record
from thera_games.registry import GAMES, find_game, registered


def first_turn(spec="llm:small"):
    """The action and the note."""
    game, bot = find_game("santorini"), load_bot(spec)
    state = game.start(game.rules(), game.deal(game.rules(), Random(1)))
    turn = LocalTurn(state.view(0), state.legal_actions())
    bot.prepare()
    return str(asyncio.run(bot().choose(turn))), turn.noted


def test_the_model_gets_its_name_its_options_and_the_briefing(model):
    model.script = [completion("ACTION: c3", reasoning_content="The centre is best.")]
    answer = first_turn("llm:org/qwen2.5:7b(options={'temperature': 0, 'top_k': 1})")
    assert answer == ("c3", "The centre is best.\nACTION: c3")
    [request] = model.requests
    assert (request["model"], request["temperature"], request["top_k"]) == ("org/qwen2.5:7b", 0, 1)
    assert re.search(r"level 3.*domes=any.*so far:\nnone.*\(you\).*\na1\n", model.prompts[0], re.S)


def test_after_an_illegal_answer_it_asks_again_with_the_reason(model):
    model.script = ["ACTION: z9", completion("ACTION: a1", "length"), f"{'Hm. ' * 999}ACTION: b2"]
    action, note = first_turn()
    said = [message["content"] for message in model.requests[-1]["messages"]]
    assert (action, said[1]) == ("b2", "ACTION: z9")
    assert "'z9' is not on the board" in said[2]
    assert "cut off" in said[4]
    assert re.fullmatch(r"Refused: .*z9.*\nRefused: .*\n\.\.\..*ACTION: b2", note)


def test_it_gives_up_after_its_tries(model):
    model.script = [completion(None), "Pass.", "ACTION: b2"]
    with pytest.raises(BotFault, match="no legal action in 2 answers") as raised:
        first_turn("llm:small(tries=2)")
    assert (raised.value.cause, len(model.requests)) == ("illegal", 2)


def test_a_rate_limit_or_an_outage_costs_no_try(model):
    model.on_probe = failure(429)
    model.script = [failure(429), failure(503), "ACTION: b2"]
    assert first_turn("llm:small(tries=1)")[0] == "b2"


@pytest.mark.parametrize(
    ("response", "sentence"),
    [
        (failure(401, f"Bad key {KEY[:12]}***"), "does not accept the key: check OPENAI_API_KEY.$"),
        (failure(404), "has no model 'small'"),
        (failure(429, "Pay up", "insufficient_quota"), "status 429: Pay up.$"),
        (failure(400, f"{KEY} is \x1b[2Jodd"), r"status 400: \[key\] is \?\[2Jodd.$"),
        ((200, b"<html>", {}), "sent no chat completion.$"),
    ],
)
def test_a_server_that_refuses_is_found_before_any_match(model, response, sentence):
    model.on_probe = response
    with pytest.raises(TheraError, match=sentence):
        load_bot("llm:small").prepare()


@pytest.mark.parametrize(
    ("variable", "value", "sentence"),
    [
        ("OPENAI_API_KEY", f"{KEY}\u200b", "copy the key again"),
        ("OPENAI_BASE_URL", "127.0.0.1:{port}", "is an address such as"),
        (
            "OPENAI_BASE_URL",
            "http://ada:pass@127.0.0.1:{port}/v1",
            r"at 127[.\d:]+ does not answer",
        ),
    ],
)
def test_a_wrong_setting_is_named(model, monkeypatch, variable, value, sentence):
    monkeypatch.setenv(variable, value.format(port=free_port()))
    with pytest.raises(TheraError, match=sentence):
        load_bot("llm:small").prepare()


def test_a_key_that_the_server_repeats_is_in_no_note(model):
    model.script = [f"Your key is {KEY}.\nACTION: b2"]
    assert first_turn()[1] == "Your key is [key].\nACTION: b2"


def test_the_subclass_in_the_docs_replaces_the_prompt(model, tmp_path):
    [code] = [b.text for b in blocks(ROOT / "docs/language-models.md") if b.language == "python"]
    (tmp_path / "careful.py").write_text(code)
    first_turn(f"{tmp_path}/careful.py:Careful(model='large')")
    assert model.requests[0]["model"] == "large"
    assert model.prompts[0].endswith("List the threats. End with ACTION: and your action.")


async def play(server, game, on_thought=None):
    """The record of a match in which the model has seat 1."""
    names = [f"{game}-0", f"{game}-1"]
    async with (
        Client(server.address, name=names[1]) as client,
        Client(server.address, name=names[0]) as rival,
        asyncio.TaskGroup() as group,
    ):
        runners = [
            Runner(client, load_bot("llm:small"), on_thought=on_thought),
            Runner(rival, RandomBot),
        ]
        tasks = [group.create_task(runner.run()) for runner in runners]
        await asyncio.gather(*(runner.online.wait() for runner in runners))
        reports = [each async for each in rival.run_match(game, names)]
        for task in tasks:
            task.cancel()
    return reports[-1].record


@pytest.fixture(scope="module")
def server(start_module_server, tmp_path_factory):
    return start_module_server(env=installed(tmp_path_factory.mktemp("games"), EXAMPLES))


async def test_a_long_outage_is_waited_out_in_a_game_that_is_not_installed_here(
    model, server, monkeypatch
):
    monkeypatch.setattr(chat, "_PAUSE_SECONDS", 0)
    model.script = [*[failure(503)] * 7, failure(200, "The provider is down.")]
    thoughts = []
    record = json.loads(await play(server, "connect_four", thoughts.append))
    assert "connect_four" not in GAMES
    assert record["outcome"]["reason"] != "resign"
    assert thoughts[-1].usage["failed_requests"] == 8
    assert f"so far:\nopponent: {record['actions'][0]}\n\nBoard:\n" in model.prompts[0]


@pytest.mark.parametrize("game", ["bluff", pytest.param("akrotiri", marks=pytest.mark.slow)])
def test_a_hint_shows_the_model_what_the_match_showed_it(model, server, game):
    text = asyncio.run(play(server, game))
    live = model.prompts[-1]
    with registered(Bluff()), Adviser("llm:small", 1) as adviser:
        record = Record.from_json(text)
        states = list(enumerate(record.states()))
        at, state = [(at, state) for at, state in states if state.to_move == 1][-1]
        assert "error" not in adviser.on(Moment(record, at, state), 0)
    assert model.prompts[-1].replace("seat 0", f"{game}-0").replace("seat 1", f"{game}-1") == live
    assert ("(a secret action)" in live) == (game == "bluff")


@pytest.mark.slow
def test_the_arena_reports_tokens_and_illegal_answers(model, tmp_path):
    model.script = ["Pass."] * 3 + [None, f"My key is {KEY}.", failure(429)]
    out = tmp_path / "m.jsonl"
    flags = ["santorini", "llm:small", "random", "--matches", 2, "--concurrency", 1, "--out", out]
    run = arena(*flags, "--show-output")
    resumed = arena(*flags, "--resume", "--json")
    assert [[f["cause"] for f in each["faults"]] for each in records(out)] == [["illegal"], []]
    answers = len(model.requests) - 1
    assert "llm:small forfeited 1 (" in run.output
    assert f"{100 * answers:,} tokens in and {10 * answers} out." in run.output
    assert f"Illegal answers: 4 of {answers}." in run.output
    assert resumed.standings[0]["usage"]["input_tokens"] == 100 * answers
    assert "It looks good." in out.read_text()
    assert KEY not in run.output + run.errors + out.read_text()


@pytest.mark.slow
def test_a_match_that_a_rate_limit_spoils_is_played_again(model):
    model.script = [None, failure(429, **{"retry-after-ms": 60_000})]
    run = arena("santorini", "llm:small", "random", "--matches", 1, "--clock", "4s/turn", "--json")
    assert "llm:small plays match 1 again" in run.errors
    assert (run.standings[0]["matches"], run.standings[0]["forfeits"]) == (1, {})


@pytest.mark.slow
def test_the_arena_stops_with_no_result_when_the_key_is_revoked(model):
    model.script = [failure(401)] * 3
    run = arena("santorini", "llm:small", "random", "--matches", 1)
    assert (run.status, run.output) == (1, "")
    assert re.search("spoilt 3 times.*does not accept the key", run.errors.splitlines()[-1])


@pytest.mark.slow
def test_a_bad_key_is_one_sentence(model, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-the-right-one")
    sentence = r"thera: The model's server at \S+ does not accept the key: check OPENAI_API_KEY.\n"
    assert re.fullmatch(sentence, arena("santorini", "llm:small", "random").errors)
    assert re.fullmatch(sentence, thera("bot", "llm:small", "--server", server.address).stderr)
