"""The board's geometry. A square is `file + 9 * rank`: a1 is 0, e5 is 40, i9 is 80."""

from itertools import combinations

from thera_games.akrotiri.pieces import Shape
from thera_games.grid import square_names, step

SIZE = 9
SQUARES = range(SIZE * SIZE)
NAMES = square_names(SIZE)
CENTRE = NAMES.index("e5")
EDGES = ("north", "east", "south", "west")

ACROSS = tuple(
    tuple(step(SIZE, square, *way) for way in ((0, 1), (1, 0), (0, -1), (-1, 0)))
    for square in SQUARES
)
"""For each square, the square across each of its `EDGES`, or None at the rim."""

BESIDE = tuple(tuple(sorted(s for s in across if s is not None)) for across in ACROSS)

_OFFSETS = {
    Shape.LINE: [((-1, 0), (1, 0)), ((0, -1), (0, 1))],
    Shape.CORNER: [
        pair
        for east in (-1, 1)
        for north in (-1, 1)
        for pair in combinations(((east, 0), (0, north), (east, north)), 2)
    ],
}

PATTERNS = {
    shape: tuple(
        tuple(
            (one, other)
            for first, second in offsets
            if (one := step(SIZE, temple, *first)) is not None
            and (other := step(SIZE, temple, *second)) is not None
        )
        for temple in SQUARES
    )
    for shape, offsets in _OFFSETS.items()
}
"""For each shape and each temple's square, the pairs of squares that complete the shape."""
