"""The games that the teacher goes on to change, as they are at the start of the term."""

from tests.released.format1.mistakes.cards import Cards


class Edited(Cards):
    name = "edited"


class Lengthened(Cards):
    name = "lengthened"


class Versioned(Cards):
    name = "versioned"


class Removed(Cards):
    name = "removed"
