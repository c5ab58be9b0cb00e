"""The games that the teacher has changed, as they are at the end of the term."""

from tests.released.format1.mistakes.cards import Cards


class Edited(Cards):
    name = "edited"

    def outcome(self, position):
        return super().outcome({**position, "totals": [-each for each in position["totals"]]})


class Lengthened(Cards):
    name = "lengthened"
    length = 8


class Versioned(Cards):
    name = "versioned"
    version = 2
    length = 4
