"""Santorini's options, and what they allow to be built."""

from dataclasses import dataclass
from functools import cache

from thera_games.game import Option, Rules
from thera_games.santorini.board import EVERYWHERE, TOP, Buildings

OPTIONS = (
    Option(
        "domes",
        "Where a dome may be built. The publisher's rule is top-only.",
        ("any-level", "top-only"),
        "any-level",
    ),
    Option(
        "supply",
        "Whether pieces run out: the box holds 22, 18 and 14 blocks, and 18 domes.",
        ("unlimited", "box"),
        "unlimited",
    ),
    Option(
        "teams",
        "Seats 0 and 2 share two workers against seats 1 and 3. Needs four seats.",
        (False, True),
        False,
    ),
)


@dataclass(frozen=True, slots=True)
class Variant:
    """A rule set, in the form that the rules consult."""

    rules: Rules
    seats: int
    sides: int
    """The number of pairs of workers. Seat s plays the side `s % sides`."""
    top_only: bool
    box: bool
    teams: bool

    def sites(self, buildings: Buildings) -> tuple[int, int]:
        """The squares whose level allows a block, and a dome, given the pieces that are left."""
        top = buildings.above[TOP - 1]
        blocks, domes = EVERYWHERE ^ top, top if self.top_only else EVERYWHERE
        if self.box:
            *blocks_left, domes_left = buildings.left_in_box()
            at_least = (EVERYWHERE, *buildings.above)
            for level, left in enumerate(blocks_left):
                if not left:
                    blocks &= ~(at_least[level] ^ at_least[level + 1])
            if not domes_left:
                domes = 0
        return blocks, domes


@cache
def variant_of(rules: Rules) -> Variant:
    options = dict(rules.options)
    return Variant(
        rules,
        seats=rules.seats,
        sides=2 if options["teams"] else rules.seats,
        top_only=options["domes"] == "top-only",
        box=options["supply"] == "box",
        teams=bool(options["teams"]),
    )
