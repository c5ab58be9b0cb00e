import asyncio
import random
import threading
import time
from collections import Counter

import grpc
import pytest

from tests.client.wires import Relay, until
from thera.v1 import match_service_pb2 as service
from thera.v1.match_pb2 import Match, TimeControl, Update
from thera.v1.match_service_pb2_grpc import MatchServiceStub
from thera_client import Bot, Client, LocalTurn, Terms, TheraError, make_seek
from thera_client.connection import channels
from thera_client.runner.turns import BotMatch, LiveTurn
from thera_games.registry import find_game


class Quick(Bot):
    async def choose(self, turn):
        return random.choice(turn.legal_ids)


@pytest.fixture
async def rival(server, connect, start_bot):
    """A player whose bot answers at once."""
    client = await connect(server.address)
    await start_bot(client, Quick, terms=Terms(max_matches=100))
    return client


async def challenge(rival, client, game="santorini", **settings):
    return (await rival.create_match(game, [client.name, rival.name], **settings)).match.id


@pytest.mark.parametrize("game", ["santorini", "akrotiri"])
async def test_a_bot_may_answer_in_any_form_and_look_ahead(server, connect, start_bot, rival, game):
    matches_of = {}

    class Thoughtful(Bot):
        def choose(self, turn):
            matches_of.setdefault(self, set()).add(turn.match_id)
            assert threading.current_thread() is not threading.main_thread()
            assert turn.view.seat == turn.view.to_move == turn.seat
            assert sorted(turn.view.sample().legal_ids()) == sorted(turn.legal_ids)
            action = random.choice(turn.legal)
            return [action, action.id, f" {action} ".upper(), Later(action)][turn.version % 4]

    class Later:
        def __init__(self, action):
            self.action = action

        def __await__(self):
            yield
            return self.action

    client = await connect(server.address)
    runner = await start_bot(client, Thoughtful)
    ids = [await challenge(rival, client, game) for _ in "12"]
    for _ in ids:
        assert (await runner.ended.get()).outcome.reason not in ("resign", "timeout")
    assert sorted(map(list, matches_of.values())) == sorted([each] for each in ids)
    assert not runner.match_ids


@pytest.mark.parametrize("is_async", [False, True])
async def test_no_match_waits_for_another(server, connect, start_bot, rival, is_async):
    count = 40  # more than a default executor has threads
    threads, tasks = threading.Barrier(count, timeout=90), asyncio.Barrier(count)

    class Blocking(Bot):
        def choose(self, turn):
            threads.wait()
            raise RuntimeError("all were thinking at once")

    class Awaiting(Bot):
        async def choose(self, turn):
            await tasks.wait()
            raise RuntimeError("all were thinking at once")

    client = await connect(server.address)
    bot = Awaiting if is_async else Blocking
    runner = await start_bot(client, bot, terms=Terms(max_matches=count))
    ids = await asyncio.gather(*(challenge(rival, client) for _ in range(count)))
    assert {(await runner.ended.get()).match_id for _ in ids} == set(ids)
    assert not threads.broken


@pytest.mark.parametrize("is_async", [False, True])
async def test_a_fault_costs_only_its_match(server, connect, start_bot, rival, caplog, is_async):
    faults = [ZeroDivisionError(), SystemExit(), asyncio.CancelledError()]
    faults += [None, True, -1, 2**40, "nonsense", "a1-a2+a3"]
    count, first_versions = len(faults), {}

    def choose(turn):
        if faults and turn.match_id not in first_versions:
            first_versions[turn.match_id] = turn.version
            if isinstance(fault := faults.pop(), BaseException):
                raise fault
            return fault
        return turn.legal[0]

    async def choose_later(_, turn):
        return choose(turn)

    bot = type("Faulty", (Bot,), {"choose": choose_later if is_async else lambda _, t: choose(t)})
    client = await connect(server.address)
    runner = await start_bot(client, bot)
    for _ in range(count):
        match_id = await challenge(rival, client)
        outcome = (await runner.ended.get()).outcome
        assert (outcome.reason, list(outcome.ranks)) == ("resign", [2, 1])
        assert f"match {match_id} at version {first_versions[match_id]}:" in caplog.text
    await challenge(rival, client)
    assert (await runner.ended.get()).outcome.reason != "resign"


async def test_a_time_out_inside_choose_touches_only_that_choice(server, connect, start_bot, rival):
    class Hasty(Bot):
        async def choose(self, turn):
            try:
                async with asyncio.timeout(0):
                    await asyncio.Event().wait()
            except TimeoutError:
                return turn.legal[0]

    client = await connect(server.address)
    runner = await start_bot(client, Hasty)
    for _ in await asyncio.gather(*(challenge(rival, client) for _ in range(4))):
        assert (await runner.ended.get()).outcome.reason != "resign"


async def test_thinking_stops_when_the_match_ends(server, connect, start_bot, rival, caplog):
    turns, stopped = asyncio.Queue(), asyncio.Event()

    class Endless(Bot):
        async def choose(self, turn):
            turns.put_nowait(turn)
            try:
                await asyncio.Event().wait()
            finally:
                stopped.set()

    client = await connect(server.address)
    await start_bot(client, Endless, think=3600)
    match_id = await challenge(rival, client)
    turn = await turns.get()
    assert turn.budget > 0
    await rival.resign(match_id)
    await stopped.wait()
    assert turn.budget == 0
    assert "resigns" not in caplog.text


async def test_a_lost_action_is_sent_again_without_thinking_twice(
    server, connect, start_bot, rival
):
    thoughts = Counter()
    async with Relay(server.port) as relay:

        class Unlucky(Bot):
            async def choose(self, turn):
                thoughts[turn.version] += 1
                if len(thoughts) in (2, 3):
                    (relay.lose_requests if len(thoughts) == 2 else relay.lose_responses)()
                    asyncio.get_running_loop().call_later(0.05, relay.cut)
                elif len(thoughts) == 4:  # the break comes in mid-thought
                    runner.online.clear()
                    relay.cut()
                    await runner.online.wait()
                return turn.legal[0]

        client = await connect(relay.address)
        runner = await start_bot(client, Unlucky)
        await challenge(rival, client, "akrotiri")
        assert (await runner.ended.get()).outcome.reason in ("goals", "tiles")
    assert set(thoughts.values()) == {1}


async def test_a_silent_connection_is_noticed(server, connect, start_bot, rival, monkeypatch):
    monkeypatch.setitem(channels.CHANNEL_OPTIONS, "grpc.keepalive_time_ms", 1000)
    monkeypatch.setitem(channels.CHANNEL_OPTIONS, "grpc.keepalive_timeout_ms", 1000)
    async with Relay(server.port) as relay:
        client = await connect(relay.address)
        runner = await start_bot(client, Quick)
        relay.lose_requests()
        relay.lose_responses()
        await challenge(rival, client)
        assert (await runner.ended.get()).HasField("outcome")


async def test_a_match_that_ended_meanwhile_is_forgotten(server, connect, start_bot):
    idler = await connect(server.address)
    async with Relay(server.port) as relay:
        client = await connect(relay.address)
        runner = await start_bot(client, Quick)
        match_id = await challenge(idler, client)
        await until(lambda: runner.match_ids)
        relay.refusing = True
        relay.cut()
        await idler.resign(match_id)
        relay.refusing = False
        assert (await runner.ended.get()).outcome.reason == "resign"
        assert not runner.match_ids


async def test_bots_finish_their_match_after_the_server_is_killed(start_server, connect, start_bot):
    server = start_server("--web", "off")
    halfway, restarted = asyncio.Event(), asyncio.Event()

    class Patient(Quick):
        async def choose(self, turn):
            if turn.version > 5:
                halfway.set()
                await restarted.wait()
            return await super().choose(turn)

    one, other = await connect(server.address), await connect(server.address)
    runner, _ = await start_bot(one, Patient), await start_bot(other, Patient)
    match_id = await challenge(other, one, "akrotiri")
    await halfway.wait()
    updates = one.watch(match_id)
    versions = [(await anext(updates)).version]
    server.kill()
    server.kill_redis()
    restarted.set()
    await asyncio.to_thread(server.start)
    last = await runner.ended.get()
    assert last.outcome.reason in ("goals", "tiles")
    assert versions + [each.version async for each in updates] == [*range(1, last.version + 1)]


async def test_a_bot_stops_when_it_is_replaced_or_loses_its_token(server, connect, start_bot):
    client = await connect(server.address)
    older = await start_bot(client, Quick)
    async with Client(server.address, token=client.token) as twin:
        newer = await start_bot(twin, Quick)
        with pytest.raises(TheraError) as raised:
            await older.task
        assert raised.value.reason == "STREAM_REPLACED"
        await client.replace_token()
        with pytest.raises(TheraError) as raised:
            await newer.task
        assert raised.value.reason == "BAD_TOKEN"


async def test_the_reason_for_a_streams_end_survives_a_failing_write():
    async def play(_, context):
        await context.read()
        await context.abort(grpc.StatusCode.ABORTED, "", (("thera-reason", "STREAM_REPLACED"),))

    async def keep_writing(call):
        while True:
            await call.write(service.PlayRequest())

    handlers = {"Play": grpc.stream_stream_rpc_method_handler(play)}
    fake = grpc.aio.server(
        handlers=[grpc.method_handlers_generic_handler("thera.v1.MatchService", handlers)]
    )
    port = fake.add_insecure_port("127.0.0.1:0")
    await fake.start()
    async with grpc.aio.insecure_channel(f"127.0.0.1:{port}") as channel:
        for _ in range(100):
            call = MatchServiceStub(channel).Play()
            ending = channels.StreamEnding(call)
            error, _ = await asyncio.gather(call.read(), keep_writing(call), return_exceptions=True)
            assert ending.explain(error).code() is grpc.StatusCode.ABORTED
    await fake.stop(None)


async def test_bots_that_seek_find_each_other(server, connect, start_bot):
    terms = Terms(seeks=[make_seek("santorini", clock="7m", rated=True)], max_matches=1)
    runners = [await start_bot(await connect(server.address), Quick, terms=terms) for _ in "12"]
    assert (await runners[0].ended.get()).match.rated


async def test_a_failure_to_prepare_names_its_place(server, connect, start_bot):
    class Unready(Quick):
        @classmethod
        def prepare(cls):
            raise KeyError("weights")

    with pytest.raises(TheraError, match=r"KeyError at .*test_runner\.py, line \d+: 'weights'"):
        await start_bot(await connect(server.address), Unready)


@pytest.mark.parametrize(
    ("clock", "due_ms", "threads", "waited", "expected"),
    [
        (TimeControl(), 86_400_000, 1, 0, 10),
        (TimeControl(), 86_400_000, 1, 4, 6),
        (TimeControl(per_turn_ms=1000), 1000, 1, 0, 0.46),
        (TimeControl(per_turn_ms=1000), 1000, 15, 0, 0.25),
        (TimeControl(per_turn_ms=1000), 1000, 1, 0.5, 0),
        (TimeControl(base_ms=60_000, increment_ms=2000), 20_080, 1, 0, 2),
        (TimeControl(base_ms=60_000, increment_ms=2000), 280, 1, 0, 0.1),
        (TimeControl(base_ms=60_000), 60, 1, 0, 0),
    ],
)
def test_the_budget_runs_down_and_leaves_a_margin(
    monkeypatch, clock, due_ms, threads, waited, expected
):
    table = BotMatch(None, Match(rules={"game": "santorini"}, time_control=clock), 10)
    monkeypatch.setattr("thera_client.runner.turns.turns_in_threads", set(range(threads)))
    table.turn = LiveTurn(table, Update(due_ms=due_ms + 500, elapsed_ms=500), received=100)
    monkeypatch.setattr("thera_client.runner.turns.time", Frozen(100 + waited))
    assert table.turn.budget == pytest.approx(expected)


async def test_the_margin_counts_the_threads_of_every_runner_in_the_process(
    server, connect, start_bot, rival
):
    turns, release = [], threading.Event()

    class Slow(Bot):
        def choose(self, turn):
            turns.append(turn)
            release.wait()
            return turn.legal[0]

    def deadline():
        return time.monotonic() + turns[0].budget

    deadlines = []
    try:
        for thinking in (1, 2):
            await start_bot(client := await connect(server.address), Slow, think=10**6)
            await challenge(rival, client)
            await until(lambda thinking=thinking: len(turns) == thinking)
            deadlines.append(min(deadline() for _ in range(100)))
    finally:
        release.set()
    assert deadlines[0] - deadlines[1] == pytest.approx(0.015, abs=0.005)


@pytest.mark.parametrize("kind", ["plain", "async"])
async def test_a_serial_runner_gives_its_bot_one_turn_at_a_time(
    server, connect, start_bot, rival, kind
):
    begun, release = [], threading.Event()

    class Plain(Bot):
        def choose(self, turn):
            begun.append(turn.match_id)
            release.wait()
            return turn.legal[0]

    class OnLoop(Bot):
        async def choose(self, turn):
            return await asyncio.to_thread(Plain().choose, turn)

    client = await connect(server.address)
    runner = await start_bot(client, Plain if kind == "plain" else OnLoop, serial=True)
    try:
        for _ in range(3):
            await challenge(rival, client)
        await until(lambda: begun and len(runner.match_ids) == 3)
        assert len(begun) == 1
    finally:
        release.set()
    await until(lambda: len(set(begun)) == 3)


class Frozen:
    def __init__(self, now):
        self.monotonic = lambda: now


async def test_a_bot_can_be_tried_offline():
    game = find_game("santorini")
    state = game.start(game.rules(), {})
    while state.outcome is None:
        turn = LocalTurn(state.view(state.to_move), state.legal_actions(), budget=60)
        assert 0 < turn.budget <= 60
        state = state.play(game.action(await Quick().choose(turn)))
    with pytest.raises(ValueError, match="over"):
        LocalTurn(state.view(0), [])
