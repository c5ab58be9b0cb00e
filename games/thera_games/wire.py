"""The protobuf forms of any game's values. Reading a message raises only `GameError`."""

from typing import Any, cast

from thera.v1 import game_pb2
from thera_games import boards
from thera_games.codec import Codec
from thera_games.game import (
    Action,
    BadRules,
    Deal,
    Game,
    GameError,
    OptionValue,
    Outcome,
    Rules,
    State,
    UnreadableAction,
    View,
)
from thera_games.generic.wire import seat_label_to_proto
from thera_games.memo import Memo
from thera_games.packing import heads
from thera_games.parts import GENERIC, find_part, form_of
from thera_games.registry import find_game

_CODECS = Memo[str, Codec](lambda game: find_part("thera_games.{}.wire", game).CODEC)
_VIEW_HEADS = Memo[str, Memo[int, bytes]](
    lambda game: heads(game_pb2.View.DESCRIPTOR.fields_by_name[form_of(game)].number)
)


def game_to_proto(game: Game) -> game_pb2.Game:
    return game_pb2.Game(
        name=game.name,
        title=game.title,
        summary=game.summary,
        seat_counts=game.seat_counts,
        options=[
            game_pb2.OptionInfo(
                name=option.name,
                description=option.description,
                values=[str(value).lower() for value in option.values],
                default_value=str(option.default).lower(),
            )
            for option in game.options
        ],
        action_count=len(game.actions),
        has_secrets=game.has_secrets,
        generic=form_of(game.name) == GENERIC,
        version=game.version,
        longest_match=game.longest_match,
        guide=boards.guide(game),
        seat_labels=map(seat_label_to_proto, getattr(game, "seat_labels", ())),
        starting_seat=game.starting_seat,
    )


def rules_to_proto(rules: Rules) -> game_pb2.Rules:
    message = game_pb2.Rules(game=rules.game, seat_count=rules.seats)
    message.game_version, message.game_digest = rules.version, rules.digest
    _CODECS[rules.game].write_options(dict(rules.options), _chosen(message, rules.game))
    return message


def rules_from_proto(message: game_pb2.Rules) -> Rules:
    game = find_game(message.game)
    case, form = message.WhichOneof("options"), form_of(game.name)
    if case not in (None, form):
        raise BadRules(f"The options are for {case}, but the game is {game.name}.")
    options = _CODECS[game.name].read_options(getattr(message, form))
    return game.rules(message.seat_count or None, {**options, **message.option_words})


def sent_rules(message: game_pb2.Rules) -> Rules:
    """Rules that a server has checked. A generic game is not imported, and need not be here."""
    if not message.HasField("generic"):
        return rules_from_proto(message)
    options = cast("dict[str, OptionValue]", _CODECS[GENERIC].read_options(message.generic))
    version, digest = message.game_version, message.game_digest
    return Rules(message.game, message.seat_count, tuple(options.items()), version, digest)


def deal_to_proto(game: Game, deal: Deal) -> game_pb2.Deal:
    message = game_pb2.Deal()
    _CODECS[game.name].write_deal(deal, _chosen(message, game.name))
    return message


def deal_from_proto(game: Game, message: game_pb2.Deal) -> Deal:
    """The deal, which `game.start` has yet to check against a rule set."""
    return _CODECS[game.name].read_deal(_case(message, game.name, BadRules))


def action_to_proto(game: Game, action: Action) -> game_pb2.Action:
    """The message is shared: copy it, and do not change it."""
    if form_of(game.name) == GENERIC:  # Its notation and cells depend on the position.
        return _action_message(game, action)
    return _ACTIONS[game, action.id]


def action_from_proto(game: Game, message: game_pb2.Action) -> Action:
    action = _CODECS[game.name].read_action(_case(message, game.name, UnreadableAction))
    return game.action(action.id)


def pack_view(view: View) -> bytes:
    """A serialized `thera.v1.View`."""
    game = view.rules.game
    packed = _CODECS[game].pack_view(view)
    return _VIEW_HEADS[game][len(packed)] + packed


def pack_legal_ids(game: Game, state: State) -> bytes:
    """As a packed field holds them. Some seat must be to move."""
    return _CODECS[game.name].pack_legal_ids(state)


def view_from_proto(
    message: game_pb2.View, rules: Rules, seat: int | None, to_move: int | None
) -> View:
    case = _case(message, rules.game, GameError)
    return _CODECS[rules.game].read_view(case, rules, seat, to_move)


def outcome_to_proto(outcome: Outcome) -> game_pb2.Outcome:
    return game_pb2.Outcome(ranks=outcome.ranks, reason=outcome.reason, scores=outcome.scores)


def outcome_from_proto(message: game_pb2.Outcome) -> Outcome:
    return Outcome(tuple(message.ranks), message.reason, tuple(message.scores) or None)


def _chosen(message: Any, game: str) -> Any:
    """The game's case of the message's `oneof`, selected even if it stays empty."""
    case = getattr(message, form_of(game))
    case.SetInParent()
    return case


def _case(message: Any, game: str, error: type[GameError]) -> Any:
    found = message.WhichOneof("game")
    if found != form_of(game):
        what = message.DESCRIPTOR.name.lower()
        raise error(f"The {what} is for {found or 'no game'}, but the game is {game}.")
    return getattr(message, found)


def _action_message(game: Game, action: Action) -> game_pb2.Action:
    message = game_pb2.Action()
    _CODECS[game.name].write_action(action, _chosen(message, game.name))
    return message


_ACTIONS = Memo[tuple[Game, int], game_pb2.Action](
    lambda key: _action_message(key[0], key[0].actions[key[1]])
)
