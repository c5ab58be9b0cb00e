"""The board and its buildings.

A square is `file + 5 * rank`: a1 is 0, e1 is 4, e5 is 24. A set of squares is a mask of bits.
"""

from collections.abc import Iterable
from typing import NamedTuple

from thera_games.grid import mask_of, square_names, step

SIZE = 5
SQUARES = range(SIZE * SIZE)
NAMES = square_names(SIZE)
EVERYWHERE = mask_of(SQUARES)
TOP = 3
BOX = (22, 18, 14, 18)
"""The blocks for levels 1, 2 and 3, then the domes."""

NEIGHBOURS = tuple(
    tuple(
        other
        for north in (-1, 0, 1)
        for east in (-1, 0, 1)
        if (other := step(SIZE, square, east, north)) is not None and other != square
    )
    for square in SQUARES
)
NEXT_TO = tuple(mask_of(neighbours) for neighbours in NEIGHBOURS)


class Buildings(NamedTuple):
    levels: bytes
    """The level of each square, not counting a dome."""
    above: tuple[int, ...]
    """The same as masks: `above[n]` is the squares higher than level n, for n from 0 to 3."""
    domes: int

    @staticmethod
    def of(levels: Iterable[int], domes: Iterable[int]) -> "Buildings":
        levels = bytes(levels)
        digits = levels[::-1]
        above = tuple(int(digits.translate(higher), 2) for higher in _HIGHER_THAN)
        return Buildings(levels, above, mask_of(domes))

    def with_block(self, square: int) -> "Buildings":
        levels, above = bytearray(self.levels), list(self.above)
        above[levels[square]] |= 1 << square
        levels[square] += 1
        return Buildings(bytes(levels), tuple(above), self.domes)

    def with_dome(self, square: int) -> "Buildings":
        return Buildings(self.levels, self.above, self.domes | 1 << square)

    def left_in_box(self) -> tuple[int, ...]:
        """What these buildings leave of `BOX`."""
        used = (*self.above[:TOP], self.domes)
        return tuple(pieces - mask.bit_count() for pieces, mask in zip(BOX, used, strict=True))


# For each level, a table that turns a square's level into the binary digit of "is higher".
_HIGHER_THAN = tuple(b"0" * (level + 1) + b"1" * (255 - level) for level in range(TOP + 1))

BARE_GROUND = Buildings.of(bytes(len(SQUARES)), ())
