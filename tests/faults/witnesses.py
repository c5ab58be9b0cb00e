"""Clients that play at random through the SDK, and write down all that they send and see."""

import asyncio
import random
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

from thera.v1.match_pb2 import EVENT_KIND_ACTED, MATCH_STATUS_WAITING
from thera.v1.match_service_pb2 import Terms
from thera_client import Bot, Runner, TheraError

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
    """The time stamp of the newest action that a watcher has been told of."""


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

    async def _play(self, *arguments):
        self._stream_number += 1
        await super()._play(*arguments)

    async def _ask_after_unheard(self):
        """Left out, so that every update written down has come from a stream."""

    def _updated(self, update, received):
        streams = self._testimony.streams[self._name, update.match_id]
        streams[self._stream_number].append(event_of(update))
        super()._updated(update, received)


async def watch(client, match_id, testimony, on_turn=None):
    events = []
    async for update in client.watch(match_id):
        events.append(event_of(update))
        if update.event.kind == EVENT_KIND_ACTED:
            testimony.newest_action_ms = max(testimony.newest_action_ms, events[-1][-1])
        if on_turn and update.HasField("legal"):
            await on_turn(update)
    testimony.watches.append((match_id, events))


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
