"""Square boards. A square is the number `file + size * rank`; a set of them is a mask of bits."""

from collections.abc import Iterable
from string import ascii_lowercase


def square_names(size: int) -> tuple[str, ...]:
    return tuple(f"{file}{rank + 1}" for rank in range(size) for file in ascii_lowercase[:size])


def step(size: int, square: int, east: int, north: int) -> int | None:
    """The square so many files east and ranks north, unless that is off the board."""
    file, rank = square % size + east, square // size + north
    return file + size * rank if 0 <= file < size and 0 <= rank < size else None


def mask_of(squares: Iterable[int]) -> int:
    mask = 0
    for square in squares:
        mask |= 1 << square
    return mask


def squares_in(mask: int) -> tuple[int, ...]:
    """In rising order."""
    squares = []
    while mask:
        lowest = mask & -mask
        squares.append(lowest.bit_length() - 1)
        mask ^= lowest
    return tuple(squares)
