"""A leased match or trial: its bots share one core, and only the one that is to move runs."""

import contextlib
import random
from collections.abc import Mapping
from functools import partial

from thera.v1.match_pb2 import TimeControl, Update
from thera.v1.runner_pb2 import FinishWorkRequest, Lease, PlayTurnRequest
from thera_bot_host.sandbox.bot import SandboxedBot
from thera_bot_host.sandbox.cores import claim_core
from thera_bot_host.sandbox.limits import Limits
from thera_bot_host.sandbox.sandbox import Sandbox
from thera_client.messages import is_over
from thera_client.thoughts import BotFault
from thera_runner.clocks import Clock
from thera_runner.folders import Folders
from thera_runner.leases import Leases
from thera_runner.machine import check_game
from thera_runner.reports import REPORT_BYTES, Transcript


async def play(
    lease: Lease, leases: Leases, folders: Folders, sandbox: Sandbox
) -> FinishWorkRequest:
    match, limits = lease.match, Limits(memory=lease.memory_bytes)
    await check_game(match.rules)
    seats: dict[int, _Seat] = {}
    async with contextlib.AsyncExitStack() as stack:
        core = stack.enter_context(claim_core())
        for number, leased in sorted(match.bots.items()):
            shared = folders.shared(leased, partial(leases.fetch_piece, lease))
            folder = await stack.enter_async_context(shared)
            started = sandbox.start(folder, leased.run, match.rules, limits, core)
            bot = await stack.enter_async_context(started)
            transcript = Transcript(number, REPORT_BYTES // len(match.bots))
            seats[number] = _Seat(bot, match.time_control, transcript)
            await seats[number].load()
        await _take_turns(lease, leases, seats)
    return FinishWorkRequest(outputs=[seat.transcript.output for seat in seats.values()])


async def _take_turns(lease: Lease, leases: Leases, seats: Mapping[int, "_Seat"]) -> None:
    updates = await leases.play_turn(PlayTurnRequest(lease_id=lease.id))
    while not is_over(update := updates[0]):
        request = PlayTurnRequest(lease_id=lease.id, version=update.version)
        if update.seat in lease.match.random_seats:
            request.action_id = random.choice(update.legal.ids)
        else:
            try:
                request.action_id = await seats[update.seat].answer(update)
            except BotFault as fault:
                request.cause = fault.cause
        updates = await leases.play_turn(request)
    for last in updates:
        if last.seat in seats:
            await seats[last.seat].end(last)


class _Seat:
    """A bot, with its clock and what it has printed."""

    def __init__(self, bot: SandboxedBot, control: TimeControl, transcript: Transcript) -> None:
        self.transcript = transcript
        self._bot = bot
        self._clock = Clock(control)
        self._fault: BotFault | None = None

    async def load(self) -> None:
        """A bot that cannot load loses when it is first to move."""
        try:
            await self._bot.load()
        except BotFault as fault:
            self._fail(fault)
        self.transcript.started(self._printed())

    async def answer(self, update: Update) -> int:
        """Returns a legal action's id, or raises `BotFault`."""
        if self._fault:
            raise self._fault
        clock, note = self._clock, None
        clock.start(update.version)
        # The server's clocks also count the network and the runner's own work.
        update.due_ms, update.elapsed_ms = int(1000 * clock.left), 0
        if update.clocks_ms:
            update.clocks_ms[update.seat] = update.due_ms
        try:
            answer = await self._bot.answer(update, clock.budget, clock.left)
        except BotFault as fault:
            self._fail(fault)
            raise
        else:
            note = answer.note
            clock.charge(answer.seconds)
            return answer.action_id
        finally:
            self.transcript.took_turn(update.version, self._printed(), note)

    async def end(self, last: Update) -> None:
        if not self._fault:
            await self._bot.end(last)
            self.transcript.took_turn(last.version, self._printed(), None)

    def _fail(self, fault: BotFault) -> None:
        self._fault = fault
        self.transcript.lost(str(fault))

    def _printed(self) -> str:
        printed = self._bot.take_output()
        self.transcript.output.cut |= self._bot.output_is_cut
        return printed
