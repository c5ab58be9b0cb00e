"""Matches and their events in words. Everything returned here is safe to print."""

import re
import time
from collections.abc import Sequence

from google.protobuf.descriptor import EnumDescriptor
from google.protobuf.timestamp_pb2 import Timestamp

from thera.v1 import match_pb2
from thera.v1.lobby_pb2 import OnlinePlayer
from thera.v1.match_pb2 import Event, Match, RatingChange, Update
from thera_client import format_clock, read_rules
from thera_games.endings import winners
from thera_games.game import Game, GameError, OptionValue, Rules
from thera_games.parts import BUILT_IN
from thera_games.registry import GAMES
from thera_games.text import listed, ordinal
from thera_system.text import printable


def enum_word(kind: EnumDescriptor, number: int) -> str:
    """The value's name without its enum's two words: MATCH_STATUS_ACTIVE gives "active"."""
    value = kind.values_by_number.get(number)
    return str(value.name).split("_", 2)[2].lower() if value and number else "unknown"


def status(match: Match) -> str:
    return enum_word(match_pb2.MatchStatus.DESCRIPTOR, match.status)


def names(match: Match) -> list[str]:
    """Who sits in each seat."""
    return [
        printable(seat.player or (f"{seat.reserved_for}?" if seat.reserved_for else "(open)"))
        for seat in match.seats
    ]


def read_seat(text: str) -> int | None:
    """A seat by its order, such as "2nd", or by its number from 0. None for any other text."""
    if not (found := re.fullmatch("([0-9]{1,2})(st|nd|rd|th)?", text.strip().lower())):
        return None
    seat = int(found[1]) - bool(found[2])
    return seat if seat >= 0 else None


def no_such_seat(seat: int, seats: int) -> str:
    return (
        f"There is no {ordinal(seat)} seat: give 1st to {ordinal(seats - 1)}, or 0 to {seats - 1}."
    )


def options_of(match: Match) -> dict[str, OptionValue]:
    try:
        return dict(read_rules(match).options)
    except GameError:  # A newer server may have a game that this program cannot read.
        return {}


def rule_set(rules: Rules, game: Game | None = None) -> str:
    """The game's title and whatever differs from its defaults, so far as those are known here.

    An added game is not imported: without its description in `game`, it goes by its name.
    """
    game = GAMES[rules.game] if rules.game in BUILT_IN else game
    title, fewest = (game.title, min(game.seat_counts)) if game else (rules.game, 2)
    usual = {f"{o.name}={str(o.default).lower()}" for o in (game.options if game else ())}
    superseded = game and 0 < rules.version < game.version
    parts = [f"version {rules.version}"] if rules.version > 1 or superseded else []
    parts += [f"{rules.seats} seats"] if rules.seats > fewest else []
    chosen = (f"{key}={str(value).lower()}" for key, value in rules.options)
    parts += [option for option in chosen if option not in usual]
    return printable(f"{title} ({', '.join(parts)})" if parts else title)


def game_of(match: Match, game: Game | None = None) -> str:
    try:
        return rule_set(read_rules(match), game)
    except GameError:
        return printable(match.rules.game)


def terms(match: Match) -> str:
    marks = {
        "rated": match.rated,
        "invite-only": match.invite_only,
        "deal chosen by the creator": match.chosen_deal,
    }
    return ", ".join([format_clock(match.time_control), *(m for m, on in marks.items() if on)])


def awaited(match: Match) -> str:
    """Whom a match that has not started is waiting for."""
    free = [seat.reserved_for for seat in match.seats if not seat.player]
    anyone = free.count("")
    words = [printable(name) for name in free if name]
    words += ["another player" if anyone == 1 else f"{anyone} more players"] if anyone else []
    return f"Waiting for {listed(words)}."


def absence(name: str, online: OnlinePlayer | None) -> str:
    """Why an invited player has not sat down. Empty for a person who has yet to answer."""
    name = printable(name)
    if online is None:
        return f"{name} is not online at the moment."
    if is_getting_ready(online):
        return f"{name} is getting ready, which takes up to a minute the first time. Then it joins."
    return f"{name} is busy: it joins when one of its matches ends." if online.bot else ""


def is_getting_ready(online: OnlinePlayer) -> bool:
    return online.player.house and not online.bot


def why_no_view(update: Update) -> str:
    """Empty unless the server can no longer show the update's position."""
    why = printable(update.why_no_view)
    return why and f"The match cannot be stepped through. {why}"


def partners(match: Match, seat: int | None) -> list[str]:
    """Those who win and lose with a seat."""
    if seat is None or not match.seats[seat].HasField("team"):
        return []
    seats = enumerate(zip(match.seats, names(match), strict=True))
    return [name for n, (each, name) in seats if n != seat and each.team == match.seats[seat].team]


def standing(match: Match) -> str:
    """The status or the result, in a few words for a list."""
    if not match.HasField("outcome"):
        return status(match)
    best = winners(match)
    return f"{listed(best) + ' won' if best else 'drawn'} ({printable(match.outcome.reason)})"


def result_in_brief(match: Match) -> str:
    """For a finished match: who played, and who won."""
    best = winners(match)
    rest = [name for name in names(match) if name not in best]
    return f"{listed(best)} beat {listed(rest)}" if best else f"{listed(rest)} drew"


def ratings(changes: Sequence[RatingChange], seat: int | None) -> str:
    """How a match changed one seat's rating, or else every seat's. Empty if it changed none."""
    new = [f"{c.display_after} ({c.display_after - c.display_before:+})" for c in changes]
    if not new:
        return ""
    if seat is not None:
        return f"Your rating: {new[seat]}."
    named = (f"{printable(c.player)} {text}" for c, text in zip(changes, new, strict=True))
    return f"New ratings: {', '.join(named)}."


def notation(happened: Event) -> str:
    """Empty unless the event is an action, a resignation or a time-out."""
    return "(a secret action)" if happened.secret else printable(happened.notation)


def event(happened: Event, players: Sequence[str]) -> str | None:
    seated = happened.HasField("seat") and 0 <= happened.seat < len(players)
    who = printable(happened.player) or (players[happened.seat] if seated else "")
    return {
        match_pb2.EVENT_KIND_JOINED: f"{who} joins.",
        match_pb2.EVENT_KIND_LEFT: f"{who} leaves.",
        match_pb2.EVENT_KIND_ACTED: f"{who}: {notation(happened)}",
        match_pb2.EVENT_KIND_TAKEN_BACK: f"{who} takes an action back.",
        match_pb2.EVENT_KIND_RESIGNED: f"{who} resigns.",
        match_pb2.EVENT_KIND_TIMED_OUT: f"{who} runs out of time.",
    }.get(happened.kind)


def time_left(seconds: float) -> str:
    if seconds < 10:
        return f"0:{int(max(seconds, 0) * 10) / 10:04.1f}"
    minutes, rest = divmod(int(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours >= 24:
        return f"{hours // 24}d{hours % 24}h"
    return f"{hours}:{minutes:02}:{rest:02}" if hours else f"{minutes}:{rest:02}"


def age(moment: Timestamp) -> str:
    seconds = max(0, int(time.time()) - moment.seconds)
    for unit, size in (("d", 86400), ("h", 3600), ("m", 60)):
        if seconds >= size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def kind(online: OnlinePlayer) -> str:
    if is_getting_ready(online):
        return "house bot, getting ready"
    return "house bot" if online.player.house else "bot" if online.bot else "person"
