"""What a fit has found. Versions are known by their index, and strengths are in log odds."""

import math
from array import array
from dataclasses import dataclass, field

ELO = 400 / math.log(10)
"""The Elo in one unit of strength."""
USUAL_SPREAD = 400 / ELO
GROUPS, NO_GROUP = 64, -1


@dataclass(slots=True)
class Fit:
    strengths: "array[float]" = field(default_factory=lambda: array("d"))
    information: "array[float]" = field(default_factory=lambda: array("d"))
    """One over each strength's variance, if all the others were known. Zero if it is not rated."""
    groups: "array[int]" = field(default_factory=lambda: array("b"))
    shared: "array[float]" = field(default_factory=lambda: array("d"))
    """For each two groups, row by row, the rest of the covariance of a member of each."""
    spread: float = USUAL_SPREAD
    """The prior's standard deviation."""

    def make_room_for(self, version: int) -> None:
        for _ in range(version + 1 - len(self.strengths)):
            self.strengths.append(0)
            self.information.append(0)
            self.groups.append(NO_GROUP)

    def shared_by(self, one: int, other: int) -> float:
        group, its_group = self.groups[one], self.groups[other]
        return 0.0 if NO_GROUP in (group, its_group) else self.shared[GROUPS * group + its_group]
