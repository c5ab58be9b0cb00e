"""Who may change a tournament, and when."""

from collections.abc import Sequence

from thera.v1 import error_pb2 as why
from thera_contests.events import Status
from thera_server.errors import Refused
from thera_server.limits import Limits
from thera_server.store.players import Account
from thera_server.tournaments.cache import StoredTournament

HOST = "the host"
"""In place of a player, whose name can have no space."""


def not_allowed(message: str) -> Refused:
    return Refused(why.ERROR_REASON_NOT_ORGANISER, message)


def wrong_status(message: str) -> Refused:
    return Refused(why.ERROR_REASON_TOURNAMENT_STATUS, message)


def check_hand_ins_are_on(limits: Limits) -> None:
    if limits.runners is None:
        raise not_allowed("This server takes no handed-in bots: its host can give it --runners.")


def check_organiser(limits: Limits, player: str, *, hand_in: bool) -> None:
    """Whoever holds a tournament with hand-ins decides whose code the host's machines run."""
    allowed = [name.lower() for name in limits.organisers]
    if allowed and player.lower() not in allowed:
        raise not_allowed(f"The host has not made {player} an organiser (organisers).")
    if hand_in:
        check_hand_ins_are_on(limits)
        if limits.others_can_reach and not allowed:
            raise not_allowed(
                "Others can reach this server, so only its organisers may take handed-in bots: "
                f"the host can start it with --organisers {player}."
            )


def is_referee(player: str, tournament: StoredTournament) -> bool:
    return player in (tournament.setup.organiser, HOST)


def check_referee(player: str, tournament: StoredTournament) -> None:
    if not is_referee(player, tournament):
        organiser = tournament.setup.organiser
        raise not_allowed(f"Only the tournament's organiser, {organiser}, can do that.")


def check_own(player: str, accounts: Sequence[Account], organiser: str) -> None:
    for account in accounts:
        if player not in (account.name, account.owner):
            raise not_allowed(
                f"Only {account.name}, its owner or the organiser, {organiser}, can do that."
            )


def check_not_cancelled(tournament: StoredTournament) -> None:
    if tournament.status is Status.CANCELLED:
        raise wrong_status("The tournament was cancelled.")


def check_not_over(tournament: StoredTournament) -> None:
    check_not_cancelled(tournament)
    if tournament.status is Status.FINISHED:
        raise wrong_status("The tournament has finished.")
