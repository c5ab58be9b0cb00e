"""Two matches that differ only in what a viewer may not know look the same through every call."""

import random
import re

import grpc
import pytest
from google.protobuf import text_format

from tests.server.sites import METHODS, Person, reason_of, rules, start
from thera.v1 import match_pb2 as pb
from thera_games import wire
from thera_games.registry import find_game

pytestmark = pytest.mark.any_store

GAME = find_game("akrotiri")
RULES = GAME.rules()
ALL_FORMS = {"notations": True, "actions": True}
TURNS = 14
TOURNAMENT_VERBS = ("Create", "Join", "Leave", "Start", "Pause", "Resume", "Cancel")
TOURNAMENT_VERBS += ("Get", "Watch", "Export", "Edit")
# Actions that are refused whatever the hand: the wording of the refusal must not tell either.
REFUSED = [f"go:a1+{goal}" for goal in GAME.deal(RULES, random.Random(0))["deal"]["goals"]][::3]
_VARYING = re.compile(r"(seconds|nanos|elapsed_ms|due_ms): \d+|(rating|mu|sigma): \S+")


def twins(seed, viewer):
    """Two deals and one list of actions that the viewer cannot tell apart."""
    rng = random.Random(seed)
    deal = GAME.deal(RULES, rng)
    tiles, goals = list(deal["deal"]["tiles"]), list(deal["deal"]["goals"])
    hands = {0: [3, 4], 1: [5, 6]}
    hidden = [n for seat in hands if seat != viewer for n in hands[seat]] + list(range(15, 24))
    for cards, places in [(goals, hidden), (tiles, list(range(20, 35)))]:
        moved = [cards[n] for n in places]
        for n, card in zip(places, moved[3:] + moved[:3], strict=True):
            cards[n] = card
    deals = [deal, {"deal": {"tiles": tiles, "goals": goals}}]
    states, actions = [GAME.start(RULES, each) for each in deals], []
    for _ in range(2 * TURNS):
        shared = sorted(set(states[0].legal_ids()) & set(states[1].legal_ids()))
        view = states[0].view(None)
        if view.deck_size <= 10:  # Keep the shuffled part of the deck out of sight.
            shared = [n for n in shared if "card" not in str(GAME.actions[n])]
        action = GAME.actions[rng.choice([n for n in shared if "+" not in str(GAME.actions[n])])]
        actions.append((states[0].to_move, action.id))
        states = [state.play(action) for state in states]
    assert states[0] != states[1]
    return deals, actions


def probes(person, match_id, version, game, refusals):
    """For each call, what it gives this person. None marks calls that cannot name a match."""
    match = {"match_id": match_id}
    attempts = [{**match, "version": version, "notation": text} for text in refusals]
    attempts += [{**match, "version": 2, "notation": "stay"}]

    def play():
        stream = person.play(ignore_challenges=True, legal_forms=ALL_FORMS)
        stream.send(actions=attempts)
        seen = [stream.refusal() for _ in attempts]
        if person.update(match_id).HasField("seat"):
            seen.append(stream.update())
        stream.call.cancel()
        return seen

    def own_updates():
        if not person.update(match_id).HasField("seat"):
            return []
        stream = person.WatchLobby(updates=True, legal_forms=ALL_FORMS, text=True)
        seen = [next(stream).update, next(stream).update]
        stream.cancel()
        return seen

    return {
        "GetMatch": lambda: [person.update(match_id, legal_forms=ALL_FORMS, text=True)],
        "WatchMatch": lambda: person.history(match_id, legal_forms=ALL_FORMS, text=True),
        "ExportMatch": lambda: [person.ExportMatch(**match)],
        "ListMatches": lambda: [m for m in person.ListMatches().matches if m.id == match_id],
        "JoinMatch": lambda: [person.JoinMatch(**match)],
        "LeaveMatch": lambda: [person.LeaveMatch(**match)],
        "DeclineMatch": lambda: [person.DeclineMatch(**match)],
        "Rematch": lambda: [person.Rematch(**match)],
        "Act": lambda: [outcome(lambda each=each: [person.Act(**each)]) for each in attempts],
        "TakeBack": lambda: [person.TakeBack(**match, version=version)],
        "GetHint": lambda: [person.GetHint(**match)],
        "GetOutput": lambda: [person.GetOutput(**match)],
        "Play": play,
        "WatchLobby": lambda: [next(person.WatchLobby()), *own_updates()],
        "ListLadders": lambda: [person.ListLadders()],
        "ListRatings": lambda: [person.ListRatings(rules=rules(game.name))],
        "GetPlayer": lambda: [person.GetPlayer()],
        "ListGames": lambda: [person.ListGames()],
        # Its answer is a version; a resignation ends the match, and with it the secrets.
        "Resign": None,
        # It reaches only the caller's own creations, and gives a spectator's updates of them.
        "RunMatches": None,
        **dict.fromkeys(
            ["CreateMatch", "SeekMatch", "Register", "ReplaceToken", "ListOnlinePlayers"]
        ),
        **dict.fromkeys(["FindPieces", "PutPiece", "GetPiece", "Submit"]),
        **dict.fromkeys(["GetVersion", "ListVersions", "ChooseVersion"]),
        **dict.fromkeys(["CreateAppToken", "ListAppTokens", "RevokeAppToken"]),
        # These take only a runner's token.
        **dict.fromkeys(["TakeWork", "RenewLeases", "PlayTurn", "FinishWork"]),
        **dict.fromkeys(["FetchPiece", "StorePiece"]),
        # These reach only a tournament's matches, whose deals a test cannot choose.
        **dict.fromkeys(f"{verb}Tournament" for verb in TOURNAMENT_VERBS),
        **dict.fromkeys(["RedoForfeits", "ListTournaments", "ListPairings", "GetProgress"]),
        **dict.fromkeys(["RedoMatch", "SetResult", "DisqualifyEntrant"]),
    }


def outcome(call):
    try:
        return "\n".join(
            m if isinstance(m, str) else text_format.MessageToString(m) for m in call()
        )
    except grpc.RpcError as error:
        return f"{error.code()} {reason_of(error)} {error.details()}"


def transcript(site, deal, actions, viewer, game=GAME, refusals=REFUSED):
    people = [site.person(), site.person()]
    watchers = [people[viewer]] if viewer is not None else [site.person(), site.stranger()]
    match_id = start(*people, game=game.name, deal=wire.deal_to_proto(game, deal))
    live = watchers[0].WatchMatch(match_id=match_id, legal_forms=ALL_FORMS, text=True)
    lines = [outcome(lambda: [next(live), next(live)])]
    for version, (seat, action_id) in enumerate(actions, 2):
        if version % 7 == 2:
            for person in watchers:
                calls = probes(person, match_id, version, game, refusals)
                assert calls.keys() == METHODS.keys(), "say how each new call is probed"
                lines += [f"{name}\n{outcome(call)}" for name, call in calls.items() if call]
        people[seat].Act(match_id=match_id, version=version, action_id=action_id)
        lines.append(outcome(lambda: [next(live)]))
    assert people[0].update(match_id).status == pb.MATCH_STATUS_ACTIVE
    text = "\n".join(lines).replace(match_id, "MATCH")
    for number, person in enumerate([*people, *watchers]):
        text = text.replace(person.name or "NOBODY", f"PLAYER{number}")
    return _VARYING.sub("", text).split()


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("viewer", [0, 1, None])
def test_what_a_viewer_may_not_know_changes_nothing_that_they_get(site, viewer, seed):
    deals, actions = twins(seed, viewer)
    first, second = (transcript(site, deal, actions, viewer) for deal in deals)
    assert len(first) > 5000
    assert first == second


def test_transcripts_show_a_difference_that_the_viewer_may_know(site):
    deals, actions = twins(1, viewer=0)
    first, second = (transcript(site, deal, actions[:3], viewer=1) for deal in deals)
    assert first != second


def test_server_deals_afresh_even_for_equal_requests(site):
    def row():
        people = [site.person(), site.person()]
        match_id = start(*people, game="akrotiri", request_id="same")
        return str(Person(site.channel).update(match_id).view.akrotiri.row)

    assert len({row() for _ in range(4)}) > 1
