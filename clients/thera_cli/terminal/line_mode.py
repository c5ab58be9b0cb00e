"""Playing and watching in plain lines, from a terminal or a pipe."""

import asyncio
from contextlib import aclosing, suppress
from typing import Any

from thera.v1.match_pb2 import Update
from thera_cli.login import Login
from thera_cli.match_access import MatchAccess
from thera_cli.terminal import joining, wording
from thera_cli.terminal.followed_match import ACTION_LOST, FollowedMatch
from thera_cli.terminal.own_matches import OwnMatches
from thera_cli.terminal.typed_lines import TypedLines
from thera_client import Client, TheraError
from thera_client.errors import OVERTAKEN
from thera_games import boards
from thera_games.game import GameError
from thera_games.match_request import MatchRequest
from thera_games.text import listed
from thera_system.text import printable, tell

_COMMANDS = """\
  moves       list what you may do now
  board       draw the board again
  undo        take your last action back, in an unrated match against house bots
  hint        ask what the strongest bot would do, in such a match
  resign      give up the match
  quit        leave the match as it stands, to come back later
At a terminal, Up recalls earlier lines, Ctrl-R searches them, and Ctrl-D quits."""

_REFUSALS = (
    *OVERTAKEN,
    "ILLEGAL_ACTION",
    "UNREADABLE_ACTION",
    "RATE_LIMITED",
    "VERSION_AHEAD",
    ACTION_LOST,
)
_REFUSALS_OF_HELP = (*_REFUSALS, "NO_HELP", "LIMIT_REACHED", "MATCH_NOT_STARTED")


def say(text: str) -> None:
    print(text, flush=True)


async def find_opponent(client: Client, request: MatchRequest, lines: TypedLines) -> MatchAccess:
    """Seek; in a terminal, until the person asks for a house bot."""
    bots = await joining.house_bots(client, request.rules)
    tell(f"Looking for an opponent at {wording.rule_set(request.rules)}. Ctrl-C stops.")
    if bots:
        how = "type its name" if lines.is_terminal else "run this again with --against NAME"
        tell(f"To play a house bot at once, {how}: {listed(bots, 'or')}.")
    if not (bots and lines.is_terminal):
        return await joining.seek(client, request)

    async def chosen_bot() -> str | None:
        while (line := await lines.read()) is not None:
            if (name := line.strip().lower()) in bots:
                return name
            tell(f"Still looking. The house bots are {listed(bots)}.")
        return None

    seeking = asyncio.create_task(joining.seek(client, request))
    choosing = asyncio.create_task(chosen_bot())
    try:
        await asyncio.wait((seeking, choosing), return_when=asyncio.FIRST_COMPLETED)
        if seeking.done() or not (bot := choosing.result()):
            return await seeking
    finally:
        seeking.cancel()
        choosing.cancel()
        await asyncio.wait([choosing])
    return await joining.create(client, request, joining.line_up(bot, bots, request.rules))


async def watch(followed: FollowedMatch, *, from_start: bool) -> None:
    _introduce(followed)
    if followed.is_over and not from_start:
        await _show_end(followed)
        return
    present = followed.update.version
    if not from_start:
        _show(followed)
    async with aclosing(followed.updates(with_past=from_start)) as updates:
        async for update in updates:
            _report(update, followed)
            if update is followed.update or update.version == present:
                if followed.is_over:
                    await followed.learn_result()
                _show(followed)


class Dialogue:
    """A seated person's side of a match. From a pipe it reads only when it is their turn."""

    def __init__(self, followed: FollowedMatch, login: Login, lines: TypedLines) -> None:
        self._followed = followed
        self._login = login
        self._lines = lines
        self._changed = asyncio.Event()

    async def run(self) -> None:
        """Return when the match is over, or the person has gone."""
        followed = self._followed
        _introduce(followed)
        if followed.is_over:
            await _show_end(followed)
            return
        training = "hint, undo, " if followed.match.training else ""
        say(f"Type ? for help, moves for what you may do, {training}or resign.")
        _show(followed)
        self._prompt()
        talk = [asyncio.create_task(self._listen()), asyncio.create_task(self._answer())]
        asides = [self._stay_online(), followed.explain_absences(self._interject)]
        tasks: list[asyncio.Task[Any]] = [*talk, *map(asyncio.create_task, asides)]
        try:
            done, _ = await asyncio.wait(talk, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _listen(self) -> None:
        followed = self._followed
        async with aclosing(followed.updates()) as updates:
            async for update in updates:
                if followed.is_over:
                    await followed.learn_result()
                self._lines.make_room()
                _report(update, followed)
                if followed.is_my_turn or followed.is_over or update.HasField("match"):
                    _show(followed)
                self._prompt()
                self._changed.set()

    async def _stay_online(self) -> None:
        own = OwnMatches(self._followed.client, lambda: self._followed.match.id)
        told: set[tuple[str, int]] = set()
        with suppress(TheraError):
            async for _ in own.follow():
                alerts = own.alerts()
                for key, text, waiting in alerts:
                    if key not in told:
                        self._lines.make_room()
                        command = waiting and self._login.command("join", waiting.match.id)
                        tell(f"{text} Go there with `{command}`." if waiting else text)
                told = {alert.key for alert in alerts}

    def _interject(self, text: str) -> None:
        self._lines.make_room()
        say(text)

    async def _answer(self) -> None:
        while True:
            while not (self._lines.is_terminal or self._followed.is_my_turn):
                await self._until_changed()
            line = await self._lines.read()
            if line is None:
                return
            if not self._lines.is_terminal:
                say(f"> {printable(line.strip()[:80])}")
            word = "".join(filter(str.isprintable, line)).strip().lower()
            if word in ("quit", "exit"):
                return
            try:
                await self._obey(word, line)
            except GameError as error:
                tell(str(error))
                self._prompt()

    async def _until_changed(self) -> None:
        self._changed.clear()
        await self._changed.wait()

    async def _obey(self, word: str, line: str) -> None:
        followed = self._followed
        if word in ("help", "?", "rules"):
            say(f"{boards.guide(followed.game)}\n\n{_COMMANDS}")
        elif word == "board":
            _show(followed)
        elif word == "resign" and followed.is_waiting:
            tell("The match has not started: type quit to leave it.")
        elif word == "resign":
            await self._resign()
            return
        elif word in ("undo", "hint"):
            await self._help(word)
            return
        elif word and not followed.is_my_turn:
            tell("It is not your turn.")
        elif word == "moves":
            say("\n".join(boards.list_actions(followed.legal)))
        elif word:
            await self._act(line)
            return
        if self._lines.is_terminal or word:
            self._prompt()

    async def _resign(self) -> None:
        try:
            version = await self._followed.client.resign(self._followed.match.id)
        except TheraError as error:
            if error.reason not in _REFUSALS:
                raise
            tell(error.message)
        else:
            while self._followed.update.version < version:
                await self._until_changed()

    async def _help(self, word: str) -> None:
        followed = self._followed
        try:
            if word == "undo":
                version = await followed.take_back()
                while followed.update.version < version:
                    await self._until_changed()
                return
            if hint := await followed.hint():
                say(f"Hint: {hint}")
        except TheraError as error:
            if error.reason not in _REFUSALS_OF_HELP:
                raise
            tell(error.message)
        self._prompt()

    async def _act(self, line: str) -> None:
        followed = self._followed
        while followed.is_my_turn and followed.view:
            version = followed.update.version
            try:
                await followed.act(followed.view.parse(line))
                await followed.confirm_action()
            except TheraError as error:
                if error.reason not in _REFUSALS:
                    raise
                if error.reason != "STALE_VERSION":
                    tell(error.message)
                if error.reason not in OVERTAKEN:
                    self._prompt()
                    return
                # If it was only that a third player went out, the same line is tried again.
                while followed.update.version == version:
                    await self._until_changed()
            else:
                return

    def _prompt(self) -> None:
        followed = self._followed
        if followed.is_my_turn and followed.view:
            say(f"Your turn: {boards.ask(followed.view, followed.legal)}")


def _introduce(followed: FollowedMatch) -> None:
    say(f"Match {printable(followed.match.id)}: {followed.heading()}")


def _report(update: Update, followed: FollowedMatch) -> None:
    if not followed.went_back and (text := wording.event(update.event, followed.names)):
        say(text)
    for text in followed.consequences:
        say(text)


async def _show_end(followed: FollowedMatch) -> None:
    """A match that was over already. If it cannot be stepped through, its actions come first."""
    if followed.game.is_generic:
        past = [update async for update in followed.updates(with_past=True)]
        if followed.why_no_view:
            for update in past:
                _report(update, followed)
    await followed.learn_result()
    _show(followed)


def _show(followed: FollowedMatch) -> None:
    if board := followed.board():
        say(f"\n{board}\n")
        if clocks := followed.clocks():
            say("Time: " + ", ".join(map(" ".join, zip(followed.names, clocks, strict=False))))
    if followed.is_over:
        if ratings := wording.ratings(followed.rating_changes, None):
            say(ratings)
        say(followed.result())
        if followed.why_no_view:
            say(followed.why_no_view)
    elif followed.is_waiting:
        say(wording.awaited(followed.match))
    if followed.seat is not None and (deadline := followed.deadline()):
        say(deadline)
    if followed.is_waiting and (invitation := followed.invitation()):
        say(f"To join: {invitation}")
