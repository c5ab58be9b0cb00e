"""Akrotiri's description of itself, and its set-up."""

from random import Random

from thera_games.akrotiri.actions import ACTIONS
from thera_games.akrotiri.island import START_ISLAND
from thera_games.akrotiri.notation import parse_deal
from thera_games.akrotiri.pieces import GOALS, START_TILE, TILES
from thera_games.akrotiri.rules import HAND, ROW, AkrotiriState, Player
from thera_games.game import Deal, Game, Option, Rules


class Akrotiri(Game):
    name = "akrotiri"
    title = "Akrotiri"
    summary = "Lay tiles, and walk your explorer to temples to score secret goal cards."
    seat_counts = (2,)
    options = (
        Option("resources_per_point", "Leftover resources for one point, rounded down.", (1, 2), 1),
        Option("goals_to_end", "Scored cards that end the match.", tuple(range(1, 13)), 5),
    )
    has_secrets = True
    deal_fields = ("deal",)
    actions = ACTIONS
    longest_turn = 4
    longest_match = longest_turn * len(TILES) + len(GOALS)

    def deal(self, rules: Rules, rng: Random) -> Deal:
        tiles = [tile.name for tile in TILES if tile is not START_TILE]
        goals = [goal.name for goal in GOALS]
        rng.shuffle(tiles)
        rng.shuffle(goals)
        return {"deal": {"tiles": tiles, "goals": goals}}

    def start(self, rules: Rules, deal: Deal) -> AkrotiriState:
        supply, cards = parse_deal(deal.get("deal"))
        row, cards = cards[:ROW], cards[ROW:]
        hands, deck = (cards[:HAND], cards[HAND : 2 * HAND]), cards[2 * HAND :]
        return AkrotiriState(rules, START_ISLAND, (Player(), Player()), hands, row, deck, supply)
