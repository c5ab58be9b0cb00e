from thera_games.generic import (
    SEAT_COLOURS,
    Cell,
    GenericGame,
    IllegalAction,
    Option,
    Picture,
    SeatLabel,
    ranked,
)

FACES = range(1, 7)
MOST_DICE = 12
BIDS = [f"{count}x{face}" for count in range(1, MOST_DICE + 1) for face in FACES]
NAMES = [colour.title() for colour in SEAT_COLOURS[:4]]


class Bluff(GenericGame):
    """Everyone rolls their dice, and looks at them in secret.

    Each in turn may then `keep` the dice or `reroll` them. The others do not learn which.

    Then bid in turn. `3x5` claims that at least three of all the dice show a five. A bid has more
    dice than the last, or as many and a higher face. Or `call` the last bid: all dice are shown,
    and whoever was wrong loses a die and begins the next round. The last player with dice wins.
    """

    name = "bluff"
    summary = "Bid on everyone's hidden dice, and call the others' bluffs."
    seat_counts = (2, 3, 4)
    options = (Option("dice", "The dice that each player starts with.", (1, 2, 3), 3),)
    all_actions = ("keep", "reroll", "call", *BIDS)
    has_chance = True
    has_secrets = True
    longest_match = MOST_DICE * (4 + len(BIDS) + 1)
    longest_turn = 2  # A call that was wrong, and then the first choice of the next round.
    seat_labels = tuple(map(SeatLabel, NAMES, SEAT_COLOURS))
    starting_seat = 0

    def setup(self, rules, chance):
        return new_round([dict(rules.options)["dice"]] * rules.seats, 0, [], "", chance)

    def to_move(self, position):
        return position["turn"]

    def legal(self, position):
        if position["choosing"]:
            return ["keep", "reroll"]
        bid, dice = position["bid"], sum(map(len, position["hands"]))
        higher = BIDS[BIDS.index(bid) + 1 if bid else 0 : dice * len(FACES)]
        return ["call", *higher] if bid else higher

    def play(self, position, action, chance):
        hands, seat = list(position["hands"]), position["turn"]
        if action == "call":
            count, face = map(int, position["bid"].split("x"))
            found = sum(hand.count(face) for hand in hands)
            loser = seat if found >= count else position["bidder"]
            shown = f"{position['bid']} was called, with {found} there.\n"
            shown += " / ".join(" ".join(map(str, hand)) or "-" for hand in hands)
            return after_loss(position, loser, len(hands[loser]) - 1, shown, chance)
        if action == "reroll":
            hands[seat] = roll(len(hands[seat]), chance)
        bid = {"bid": action, "bidder": seat} if action in BIDS else {}
        return position | bid | {
            "hands": hands,
            "turn": next_seat(hands, seat + 1),
            "choosing": max(0, position["choosing"] - 1),
        }  # fmt: skip

    def outcome(self, position):
        out, seats = position["out"], len(position["hands"])
        if len(out) < seats - 1:
            return None
        return ranked([out.index(s) if s in out else seats for s in range(seats)], "last with dice")

    def without(self, position, seat, chance):
        if seat in position["out"]:
            raise IllegalAction("You are out already.")
        return after_loss(position, seat, 0, "A player left, so all rolled again.", chance)

    def view(self, position, seat):
        public = {name: position[name] for name in PUBLIC}
        own = [] if seat is None else position["hands"][seat]
        return public | {"counts": [len(hand) for hand in position["hands"]], "own": own}

    def is_secret(self, position, action, seat):
        return action in ("keep", "reroll")

    def sample(self, view, chance):
        hands = [
            view.data["own"] if seat == view.seat else roll(count, chance)
            for seat, count in enumerate(view.data["counts"])
        ]
        return {name: view.data[name] for name in PUBLIC} | {"hands": hands}

    def picture(self, view):
        data, over = view.data, view.to_move is None
        called, report = last_round(data)
        counts = enumerate(data["counts"])
        hands = [data["own"] if seat == view.seat else "?" * count for seat, count in counts]
        if over:
            hands = called  # The dice that were rolled for a next round are never played.
        cells = [
            Cell(f"seat {seat} die {x + 1}", x, seat, str(face), SEAT_COLOURS[seat])
            for seat, hand in enumerate(hands)
            for x, face in enumerate(hand)
        ]
        bid = f"{data['bid']}, by {NAMES[data['bidder']]}" if data["bid"] else "None yet"
        panels = {"Bid": "" if over else bid, "Last round": report}
        return Picture(
            cells,
            panels={title: text for title, text in panels.items() if text},
            text="The last round was not played out.",
            out=data["out"],
        )


PUBLIC = ("turn", "choosing", "bid", "bidder", "out", "shown")


def last_round(data):
    """Each seat's dice at the last call, if the round ended in one, and the round in words."""
    verdict, _, dice = data["shown"].partition("\n")
    if not dice:
        return [], verdict
    hands = [hand.strip("-").split() for hand in dice.split(" / ")]
    lines = [f"{NAMES[seat]}: {' '.join(hand)}" for seat, hand in enumerate(hands) if hand]
    loser = next(seat for seat, hand in enumerate(hands) if len(hand) > data["counts"][seat])
    return hands, "\n".join([verdict, *lines, f"{NAMES[loser]} lost a die."])


def roll(count, chance):
    return sorted(chance.roll() for _ in range(count))


def next_seat(hands, seat):
    """The first from this seat on that still has dice."""
    return next(s % len(hands) for s in range(seat, seat + len(hands)) if hands[s % len(hands)])


def new_round(counts, first, out, shown, chance):
    hands = [roll(count, chance) for count in counts]
    return {
        "hands": hands,
        "turn": next_seat(hands, first),
        "choosing": len(hands) - len(out),  # How many have yet to keep or reroll.
        "bid": "",
        "bidder": None,
        "out": out,
        "shown": shown,
    }


def after_loss(position, loser, left, shown, chance):
    counts = [left if seat == loser else len(hand) for seat, hand in enumerate(position["hands"])]
    return new_round(counts, loser, position["out"] + [loser] * (not left), shown, chance)
