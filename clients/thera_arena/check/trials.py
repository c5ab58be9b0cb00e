"""What a bot is put through, in order."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Literal

from thera.v1.match_pb2 import TimeControl, Update
from thera_arena.check.sparring import Declined, Failure, SandboxedSparring, Sparring, act_at_random
from thera_arena.plan import ArenaError, hang_clock
from thera_client import Client, format_clock
from thera_client.errors import unless_overtaken
from thera_contests.causes import Cause
from thera_games.game import Game, Rules
from thera_games.registry import find_game

AT_ONCE = 4

_GATHERING_SECONDS = 2.0
"""How long the first of several matches waits for the others to start."""
_CANNOT_DROP = "The connection of a bot elsewhere cannot be dropped: check it as exec:COMMAND."
_WHAT_HAPPENED: dict[str, str] = {
    Cause.CRASHED: "The bot crashed.",
    Cause.SLOW: "The bot ran out of time.",
    Cause.ILLEGAL: "The bot chose illegally.",
    Cause.RESIGNED: "The bot resigned.",
    Cause.ABSENT: "The bot did not take its seat: its Play stream must accept challenges.",
}


@dataclass(frozen=True)
class Finding:
    trial: str
    verdict: Literal["ok", "failed", "skipped"]
    detail: str = ""
    failure: Failure | None = None


class Trials:
    def __init__(
        self, sparring: Sparring, games: Sequence[Game], think: float, short_clock: TimeControl
    ) -> None:
        self._sparring = sparring
        self._games = games
        self._think = think
        self._short_clock = short_clock

    async def run(self, *, every_game: bool) -> AsyncIterator[Finding]:
        """With `every_game`, it is a failure to decline one."""
        rule_sets = [game.rules(seats) for game in self._games for seats in game.seat_counts]
        await self._sparring.recruit(max(rules.seats for rules in rule_sets) - 1)
        accepted: list[Rules] = []
        sound: list[Rules] = []
        stalls = 0
        for rules in rule_sets:
            title = f"{find_game(rules.game).title}, {rules.seats} seats"
            if stalls > 1 and not sound:
                yield Finding(title, "skipped", "The bot has stalled twice, and finished nothing.")
                continue
            finding = await self._try(title, partial(self._first_and_last_seat, rules))
            accepted += [rules] * (finding.verdict != "skipped")
            sound += [rules] * (finding.verdict == "ok")
            stalls += bool(finding.failure and finding.failure.cause in (Cause.SLOW, Cause.ABSENT))
            yield finding
        declined = [game for game in self._games if all(r.game != game.name for r in accepted)]
        if not stalls and (not accepted or (every_game and declined)):
            names = ", ".join(game.name for game in declined)
            raise ArenaError(f"The bot declines every match of {names}: check its games and terms.")
        for title, trial, advice in self._contest_trials():
            if not sound:
                yield Finding(title, "skipped", "It needs a game that the bot can finish.")
            elif trial == self._dropped_connection and not self._sparring.relay:
                yield Finding(title, "skipped", _CANNOT_DROP)
            else:
                yield await self._try(title, partial(trial, sound[0]), advice)

    def _contest_trials(
        self,
    ) -> list[tuple[str, Callable[[Rules], Awaitable[Failure | None]], str]]:
        trials = [
            (
                f"{AT_ONCE} matches at once",
                self._several_at_once,
                "Keep each match's state apart, or lower max_matches in its terms.",
            ),
            (
                f"A short clock, {format_clock(self._short_clock)}",
                self._on_a_short_clock,
                "Think for no longer than the turn's budget, or than its clock allows.",
            ),
            (
                "An opponent who resigns",
                self._opponent_resigns,
                "A match can end at any moment, even while the bot thinks.",
            ),
            (
                "A dropped connection",
                self._dropped_connection,
                "When its stream breaks, it must open a new one and answer the turns on that.",
            ),
        ]
        if isinstance(self._sparring, SandboxedSparring):  # It has one match, and no connection.
            return [each for each in trials if each[1] == self._on_a_short_clock]
        return list(trials)

    async def _try(
        self, title: str, trial: Callable[[], Awaitable[Failure | None]], advice: str = ""
    ) -> Finding:
        await self._sparring.bring_online()
        process = self._sparring.player.process
        try:
            failure = await trial()
        except Declined:
            return Finding(title, "skipped", "The bot declines such a match.")
        if failure is None:
            most = self._sparring.most_at_once
            fewer = title.endswith("at once") and most < AT_ONCE
            return Finding(title, "ok", f"It took {most} at a time." if fewer else "")
        if process and failure.cause in (Cause.SLOW, Cause.ABSENT):
            process.kill()  # It may be thinking still.
        sentences = _WHAT_HAPPENED[failure.cause], failure.sentence, advice
        return Finding(title, "failed", " ".join(filter(None, sentences)), failure)

    async def _first_and_last_seat(self, rules: Rules) -> Failure | None:
        play = partial(self._sparring.play, rules, clock=hang_clock(rules, self._think))
        return await play(0) or await play(rules.seats - 1)

    async def _several_at_once(self, rules: Rules) -> Failure | None:
        sparring, gathered = self._sparring, asyncio.Event()

        async def wait_for_the_others(rival: Client, update: Update) -> None:
            with suppress(TimeoutError):
                async with asyncio.timeout(_GATHERING_SECONDS):
                    if sparring.under_way < AT_ONCE:
                        await gathered.wait()
            gathered.set()
            await act_at_random(rival, update)

        clock = hang_clock(rules, self._think)
        matches = (
            sparring.play(rules, number % rules.seats, clock, wait_for_the_others)
            for number in range(AT_ONCE)
        )
        results = await asyncio.gather(*matches, return_exceptions=True)
        for result in results:
            if isinstance(result, BaseException):
                raise result
        return next((result for result in results if isinstance(result, Failure)), None)

    async def _on_a_short_clock(self, rules: Rules) -> Failure | None:
        return await self._sparring.play(rules, 0, self._short_clock)

    async def _opponent_resigns(self, rules: Rules) -> Failure | None:
        async def act_and_resign(rival: Client, update: Update) -> None:
            await act_at_random(rival, update)
            await unless_overtaken(rival.resign(update.match_id))

        play = partial(self._sparring.play, rules, 0, hang_clock(rules, self._think))
        # Only the next match shows whether the bot has got over it.
        return await play(act_and_resign) or await play()

    async def _dropped_connection(self, rules: Rules) -> Failure | None:
        async def drop_and_act(rival: Client, update: Update) -> None:
            assert self._sparring.relay
            self._sparring.relay.drop()
            await act_at_random(rival, update)

        return await self._sparring.play(rules, 0, hang_clock(rules, self._think), drop_and_act)
