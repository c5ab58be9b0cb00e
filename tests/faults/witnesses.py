"""Clients that play at random through the SDK, and write down all that they send and see."""

import asyncio
import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from thera.v1.match_pb2 import EVENT_KIND_ACTED, MATCH_STATUS_WAITING
from thera.v1.match_service_pb2 import Terms
from thera_client import Bot, Runner, TheraError, is_over

LOST_A_RACE = {"STALE_VERSION", "OUT_OF_TIME", "MATCH_OVER"}
WENT_BACK = {
    *("VERSION_AHEAD", "NOT_YOUR_TURN", "ILLEGAL_ACTION"),
    *("MATCH_NOT_STARTED", "NOT_SEATED", "MATCH_NOT_FOUND"),
}


@dataclass
class Testimony:
    sent: set = field(default_factory=set)
    """(match, version answered, seat, action id)"""
    acknowledged: set = field(default_factory=set)
    watches: list = field(default_factory=list)
    """(match, events), each from a watch that ran from version 0 to the end"""
    streams: dict = field(default_factory=lambda: defaultdict(lambda: defaultdict(list)))
    """(bot, match) -> the number of a Play stream -> events"""
    lossy: bool = False
    """Whether the store may lose writes, so that a match can go back under a player."""
    newest_action_ms: int = 0
    """The time stamp of the newest action that anyone has been told of."""
    ends: dict = field(default_factory=dict)
    """match -> an event to set when a bot hears of its end"""

    def note(self, update):
        """Returns the update's event."""
        event = event_of(update)
        if update.event.kind == EVENT_KIND_ACTED:
            self.newest_action_ms = max(self.newest_action_ms, event[-1])
        return event


def event_of(update):
    event = update.event
    return update.version, event.kind, event.seat, event.action_id, event.time.ToMilliseconds()


class WitnessRunner(Runner):
    def __init__(self, client, name, testimony, seed, max_matches=100):
        rng = random.Random(seed)

        class Dice(Bot):
            async def choose(self, turn):
                choice = rng.choice(turn.legal_ids)
                testimony.sent.add((turn.match_id, turn.version, turn.seat, choice))
                return choice

        super().__init__(client, Dice, terms=Terms(max_matches=max_matches))
        self._name, self._testimony, self._stream_number = name, testimony, 0

    async def _play(self, call, *arguments):
        self._stream_number += 1
        await super()._play(_Tapped(call, self._write_down), *arguments)

    def _write_down(self, update):
        streams = self._testimony.streams[self._name, update.match_id]
        streams[self._stream_number].append(self._testimony.note(update))
        if is_over(update) and (end := self._testimony.ends.get(update.match_id)):
            end.set()


class _Tapped:
    """A Play stream that shows each of its updates to `hear`."""

    def __init__(self, call, hear):
        self._call, self._hear = call, hear

    def __getattr__(self, name):
        return getattr(self._call, name)

    async def __aiter__(self):
        async for response in self._call:
            for update in response.updates:
                self._hear(update)
            yield response


async def watch(client, match_id, testimony, on_turn=None):
    events = []
    async for update in client.watch(match_id):
        events.append(testimony.note(update))
        if on_turn and update.HasField("legal"):
            await on_turn(update)
    testimony.watches.append((match_id, events))


async def await_end(client, match_id, testimony):
    """Of a match between bots, whose own streams are its witnesses. They may miss its end."""
    end = testimony.ends[match_id] = asyncio.Event()
    while not end.is_set():
        try:
            await asyncio.wait_for(end.wait(), 5)
        except TimeoutError:
            if is_over(await client.get_match(match_id)):
                break
    del testimony.ends[match_id]


async def when_there_is_room(create):
    """Repeats a creation for as long as the store's memory is full."""
    pause = 0
    while True:
        try:
            return await create()
        except TheraError as error:
            if "nearly full" not in str(error):
                raise
        pause = min(pause + 1, 5)  # Any sooner, and the refusals would be rate limited.
        await asyncio.sleep(pause)


async def play_by_hand(clients, match_id, testimony, rng, deserts_at=None):
    """One player on two nodes, who sends an action to each at once: the same one, or not."""

    async def send(client, update, choice):
        action = (match_id, update.version, update.seat, choice)
        testimony.sent.add(action)
        try:
            await client.act(match_id, update.version, choice)
        except TheraError as error:
            if error.reason not in LOST_A_RACE | (WENT_BACK if testimony.lossy else set()):
                raise
        else:
            testimony.acknowledged.add(action)

    async with asyncio.TaskGroup() as sending:

        async def on_turn(update):
            if deserts_at is None or update.version < deserts_at:
                choices = rng.choices(update.legal.ids, k=2)
                for client in clients:
                    sending.create_task(send(client, update, rng.choice(choices)))

        with suppress(TheraError):  # Aborted already, which the checker will judge.
            await clients[0].join_match(match_id)

        async def look_again():
            """A person whose join or action has been lost sees that, and makes it again."""
            seen = None
            while testimony.lossy:
                await asyncio.sleep(3)
                with suppress(TheraError):
                    update = await clients[0].get_match(match_id)
                    if update.status == MATCH_STATUS_WAITING:
                        await clients[0].join_match(match_id)
                    elif update.version == seen and update.HasField("legal"):
                        await on_turn(update)
                    seen = update.version

        looking = sending.create_task(look_again())
        await watch(clients[0], match_id, testimony, on_turn)
        looking.cancel()
