"""`thera analyse --losses`: where one player of a file's records loses."""

import json
import shlex

import typer

from thera_cli.commands.records.record_details import Details
from thera_cli.commands.records.record_input import RecordReader
from thera_cli.errors import CommandError
from thera_cli.terminal.losses import losses_as_lines, losses_to_json
from thera_contests.losses import Played, sum_up
from thera_games.game import GameError
from thera_games.record_results import recorded_outcome
from thera_games.records import Moment
from thera_games.registry import find_game
from thera_games.text import as_clause, counted, listed, quote
from thera_system.text import printable, tell

_MOST_NAMED = 20


def print_losses(reader: RecordReader, file: str, player: str, *, as_json: bool) -> None:
    matches: list[Played] = []
    names: dict[str, None] = {}
    failed = False
    for number, moment in reader.replay(file):
        if isinstance(moment, GameError):
            failed = True
            tell(f"thera: Record {number}: {as_clause(moment)}")
            continue
        details = Details(moment.record)
        names |= dict.fromkeys(written for _, written in details.players)
        matches += _played(number, moment, details, player)
    if player not in names:
        some = [*map(quote, list(names)[:_MOST_NAMED]), *["others"] * (len(names) > _MOST_NAMED)]
        those = f": they have {listed(some)}" if names else ""
        raise CommandError(f"No record has a player named {quote(player)}{those}.")
    losses = sum_up(matches)
    if as_json:
        print(json.dumps({"player": player} | losses_to_json(losses, "records")))
    else:
        played = counted(losses.played, "match", "matches")
        print(printable(f"{player} lost {len(losses.lost)} of {played}."))
        for line in losses_as_lines(losses, "RECORDS", str, most=8):
            print(line)
        if losses.lost:
            words = ["thera", "analyse", *reader.words_for(file), "--record", str(losses.lost[0])]
            tell(f"To see where one was lost: {shlex.join(words)}")
    if failed:
        raise typer.Exit(1)


def _played(number: int, moment: Moment, details: Details, player: str) -> list[Played]:
    """One for each side that the player had, if the match has a result and a rival."""
    rules, players = moment.record.rules, [written for _, written in details.players]
    # A tournament's record of a deleted match has its outcome, and no actions.
    outcome = moment.state.outcome or recorded_outcome(moment.record)
    teams = find_game(rules.game).teams(rules)
    if outcome is None or len(teams) < 2:
        return []
    causes = {fault.seat: fault.cause for fault in details.faults}
    sides = ([seat for seat in team if players[seat] == player] for team in teams)
    seats = [min(side, key=lambda seat: seat not in causes) for side in sides if side]
    return [
        Played(number, seat, players, teams, outcome.ranks, causes.get(seat, outcome.reason))
        for seat in seats
    ]
