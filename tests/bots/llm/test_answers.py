from random import Random

import pytest
from connect_four import ConnectFour

from thera_bots.llm.answers import read_action
from thera_client import LocalTurn
from thera_games.game import GameError
from thera_games.registry import find_game, registered

PLACING, MOVING = ("santorini",), ("santorini", "b2", "d4", "a5", "e1")
AKROTIRI, COLUMNS = ("akrotiri",), ("connect_four",)


def read(position, reply):
    with registered(ConnectFour()):
        game = find_game(position[0])
        state = game.start(game.rules(), game.deal(game.rules(), Random(1)))
        for text in position[1:]:
            state = state.play(state.view(state.to_move).parse(text))
        return str(read_action(reply, LocalTurn(state.view(state.to_move), state.legal_actions())))


@pytest.mark.parametrize(
    ("position", "reply", "action"),
    [
        (PLACING, "c3", "c3"),
        (PLACING, "Both b2 and d4 are fine.\nACTION: c3", "c3"),
        (PLACING, "**Action:** `C3`.\r\n\r\nGood luck!", "c3"),
        (PLACING, "**Final answer**:\n\n```text\nc3\n```", "c3"),
        (PLACING, "ACTION: b2\nNo, wait.\nACTION: c3 (better than b2)", "c3"),
        (PLACING, "My move: let me see. ACTION: c3", "c3"),
        (PLACING, '{"why": "b2 is weak", "action": "c3", "sure": true}', "c3"),
        (PLACING, "<think>ACTION: b2</think>\nc3", "c3"),
        (PLACING, "If I play b2, I lose. I'll play **c3** because it is central.", "c3"),
        (PLACING, "c3\n\nIt is better than b2.", "c3"),
        (MOVING, "ACTION: b2\u2013c3+c4", "b2-c3+c4"),
        (MOVING, "ACTION: b2 c3 c4 dome", "b2-c3^c4"),
        (MOVING, "ACTION: b2, c3, c4. That blocks.", "b2-c3+c4"),
        (MOVING, "ACTION: b2 - c3 + c4", "b2-c3+c4"),
        (AKROTIRI, "ACTION: card (red-farm-line)", "card:red-farm-line"),
        (AKROTIRI, "A card can wait.\nACTION: tile", "tile"),
        (COLUMNS, "I have a row, and c would not help. My move is d.", "d"),
    ],
)
def test_the_chosen_action_is_read_out_of_a_wordy_reply(position, reply, action):
    assert read(position, reply) == action


@pytest.mark.parametrize(
    ("position", "reply", "reason"),
    [
        (PLACING, "", "does not say"),
        (PLACING, "I must avoid b2.", "does not say"),
        (PLACING, "a1\nb1\nc1", "does not say"),
        (PLACING, "I play b2. No, c3 is better.", "does not say"),
        (PLACING, "<think>ACTION: b2", "does not say"),
        (PLACING, "ACTION: b2 or c3", "not a Santorini action"),
        (COLUMNS, "  action: a\n  action: b\n  action: c", "does not say"),
        (COLUMNS, "ACTION: b, c", "does not say"),
        (PLACING, "c3 is legal.\nACTION: z9", "not on the board"),
        (MOVING, "ACTION: b2-c3+d4", "d4"),
        (AKROTIRI, "ACTION: card purple-line", "no card"),
        (COLUMNS, "I have a row.", "does not say"),
        (COLUMNS, "ACTION: 9", "no legal action '9'"),
    ],
)
def test_no_action_is_made_up_from_a_reply_that_chooses_no_legal_one(position, reply, reason):
    with pytest.raises(GameError, match=reason):
        read(position, reply)
