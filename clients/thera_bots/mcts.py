"""Monte Carlo tree search, for any game. It uses nothing that a bot of your own cannot.

Until its time is up, it repeats four steps:

1. Guess a state that fits what its seat has seen.
2. Walk down a tree of the positions that it has met, by actions that did well or are little tried.
3. From the first new position, play on to the end, each time by the better of two random actions.
4. Credit the result to every action on the way.

In a game without chance or secrets, the tree also proves results, from the end backwards.
"""

import logging
import random
import time
from collections import defaultdict
from collections.abc import Iterable
from math import log, sqrt

from thera_bots.analysis import Analysis, Shares, shares_of
from thera_client.bot import Bot, LocalTurn, Turn
from thera_games.game import Action, GameError, State, View
from thera_games.parts import BUILT_IN
from thera_games.registry import find_game
from thera_system.text import printable

_WARNED: set[tuple[str, int]] = set()
"""The games and versions for which the warning that it cannot look ahead has been logged."""

Use = tuple[int, int]
"""An action, and how often it came before in a simulation. In Connect Four, that is a cell."""


class Tally:
    """The simulations that came this way, and each seat's mean share of their wins."""

    def __init__(self, seats: int) -> None:
        self.visits = 0
        self.shares: Shares = (0.0,) * seats

    def add(self, result: Shares) -> None:
        self.visits += 1
        pairs = zip(self.shares, result, strict=True)
        self.shares = tuple([mean + (share - mean) / self.visits for mean, share in pairs])


class Node(Tally):
    """A position, as far as the bot's seat can tell positions apart."""

    def __init__(self, seats: int, state: State, view: View | None) -> None:
        super().__init__(seats)
        self.state, self.view = state, view
        self.branches: dict[int, Branch] = {}
        self.ends_in: int | None = None
        """Once `shares` is proved, the number of actions to the end."""


class Branch(Tally):
    """An action. With chance or secrets, it can lead to several positions."""

    def __init__(self, seats: int) -> None:
        super().__init__(seats)
        self.nodes: list[Node] = []
        self.ends_in: int | None = None
        """As for a node, and counting this action."""


class MctsBot(Bot):
    """Thinks for as long as its budget allows, or until it has proved the result."""

    exploration = 2.0
    """How much the walk favours actions that it has seldom tried, if there are few to try."""
    learning_rate = 0.03
    """How fast an action's merit follows the latest results."""
    simulations = 100_000
    """The most in one tree, which bounds its memory."""

    tree: "Tree | None" = None

    _can_look_ahead = True

    def choose(self, turn: Turn) -> Action:
        if len(turn.legal) == 1:
            return turn.legal[0]
        if turn.rules.game in BUILT_IN:
            return self.analyse(turn).action
        if self._can_look_ahead:
            try:
                # Sampling checks that our copy of the game is the server's. A kept tree would not.
                turn.view.sample()
                return self.analyse(turn).action
            except GameError as error:
                self._can_look_ahead, self.tree = False, None
                _warn_once(turn, error)
        return random.choice(turn.legal)

    def appraise(self, turn: Turn, action: Action) -> Analysis:
        """What one action is worth, in a game with chance or secrets."""
        self.tree = Tree(self, turn)
        return self.analyse(LocalTurn(turn.view, [action], turn.budget))

    def analyse(self, turn: Turn) -> Analysis:
        deadline = time.monotonic() + 0.95 * turn.budget
        tree = self.tree = self.tree or Tree(self, turn)
        tree.choices = turn.legal_ids
        root = tree.move_to(turn.view, deadline - 0.75 * turn.budget)
        while root.ends_in is None and root.visits < self.simulations:
            if not tree.simulate(root.state if tree.certain else tree.guess(turn.view), deadline):
                break
        return tree.verdict(turn)


def _warn_once(turn: Turn, error: GameError) -> None:
    turn.note(warning := f"mcts cannot look ahead, so it chooses at random. {error}")
    if (game := (turn.rules.game, turn.rules.version)) not in _WARNED:
        _WARNED.add(game)
        logging.getLogger(__name__).warning("%s", printable(warning))


class Tree:
    """What one seat has learned in one match."""

    def __init__(self, bot: MctsBot, turn: Turn) -> None:
        self.exploration, self.rate = bot.exploration, bot.learning_rate
        self.game, self.seat, self.seats = find_game(turn.rules.game), turn.seat, turn.rules.seats
        self.teams = self.game.teams(turn.rules)
        self.certain = not (self.game.has_secrets or self.game.secret_deal)
        self.rng = random.Random(random.getrandbits(64))
        self.merits: list[dict[Use, float]] = [defaultdict(float) for _ in range(self.seats)]
        """For each seat, how much better than usual it did after an action, wherever that came."""
        self.root = self.new_node(self.guess(turn.view), turn.view)
        self.choices = turn.legal_ids
        """The actions to try at the root."""

    def guess(self, view: View) -> State:
        return view.sample(self.rng)

    def move_to(self, view: View, deadline: float) -> Node:
        """Keep the part of the tree that the match has gone into."""
        nodes = [self.root]
        for node in nodes:
            if node.state.to_move == self.seat and view == (
                node.view or node.state.view(self.seat)
            ):
                self.root = node
                return node
            if time.monotonic() > deadline:
                break
            nodes += [each for branch in node.branches.values() for each in branch.nodes]
        self.root = self.new_node(self.guess(view), view)
        return self.root

    def simulate(self, state: State, deadline: float) -> bool:
        """Steps 2 to 4. False if the time ran out first."""
        node, path, played = self.root, [], []
        times: dict[int, int] = defaultdict(int)
        while (seat := state.to_move) is not None and node.ends_in is None and node.visits:
            action = self.select(node, state, seat, times)
            is_new = action not in node.branches
            if is_new:
                node.branches[action] = Branch(self.seats)
            branch = node.branches[action]
            reached, after = self.follow(branch, state, action)
            if is_new and reached.ends_in and not reached.shares[seat]:
                self.prove(node, seat, branch)
                continue  # Nobody would play it, so it says nothing of this position.
            path.append((node, seat, branch))
            played.append((seat, (action, times[action])))
            times[action] += 1
            node, state = reached, after

        chance, actions = self.rng.random, self.game.actions
        while (seat := state.to_move) is not None and node.ends_in is None:
            if len(played) % 16 == 0 and time.monotonic() > deadline:
                return False
            legal, merits = state.legal_ids(), self.merits[seat]
            one, other = legal[int(chance() * len(legal))], legal[int(chance() * len(legal))]
            action = other if merits[other, times[other]] > merits[one, times[one]] else one
            played.append((seat, (action, times[action])))
            times[action] += 1
            state = state.play(actions[action])

        result = shares_of(state.outcome, self.teams) if state.outcome else node.shares
        node.add(result)
        for parent, seat, branch in reversed(path):
            parent.add(result)
            branch.add(result)
            self.prove(parent, seat, branch)
        for seat, use in played:
            gain = result[seat] - self.root.shares[seat]
            self.merits[seat][use] += self.rate * (gain - self.merits[seat][use])
        return time.monotonic() < deadline

    def select(self, node: Node, state: State, seat: int, times: dict[int, int]) -> int:
        """The action whose results, with a bonus for doubt, are best for the seat to move."""
        merits, usual = self.merits[seat], node.shares[seat]
        legal = self.choices if node is self.root else state.legal_ids()
        bonus = self.exploration * sqrt(log(node.visits + 1) / len(legal))

        def promise(action: int) -> float:
            hunch = usual + merits[action, times[action]]  # It counts as two visits.
            if (branch := node.branches.get(action)) is None:
                return hunch + bonus + self.rng.random() / 1000
            share, visits = branch.shares[seat], branch.visits
            if branch.ends_in:
                return share or -1
            return (2 * hunch + visits * share) / (2 + visits) + bonus / sqrt(visits + 1)

        return max(legal, key=promise)

    def follow(self, branch: Branch, state: State, action: int) -> tuple[Node, State]:
        if self.certain and branch.nodes:
            return branch.nodes[0], branch.nodes[0].state
        state = state.play(self.game.actions[action])
        view = None if self.certain else state.view(self.seat)
        for node in branch.nodes:
            if node.view == view:
                return node, state
        branch.nodes.append(node := self.new_node(state, view))
        return node, state

    def new_node(self, state: State, view: View | None = None) -> Node:
        """Proofs begin here, with the actions that end the match."""
        node = Node(self.seats, state, view)
        if self.certain and state.outcome:
            node.shares, node.ends_in = shares_of(state.outcome, self.teams), 0
        elif self.certain and state.to_move is not None:
            for action in state.legal_ids():
                if (after := state.play(self.game.actions[action])).outcome:
                    branch = node.branches[action] = Branch(self.seats)
                    branch.nodes.append(self.new_node(after))
                    self.prove(node, state.to_move, branch)
        return node

    def prove(self, node: Node, seat: int, branch: Branch) -> None:
        """A position is proved by one winning action, or when all its actions are proved."""
        if (after := branch.nodes[0]).ends_in is None:
            return
        branch.shares, branch.ends_in = after.shares, after.ends_in + 1
        if branch.shares[seat] == 1:
            node.shares, node.ends_in = branch.shares, branch.ends_in
        elif sum(bool(b.ends_in) for b in node.branches.values()) == len(node.state.legal_ids()):
            best = node.branches[self.best(node, seat, node.branches)]
            equals = (b for b in node.branches.values() if b.shares[seat] == best.shares[seat])
            # Among actions that are equally good for it, the seat could pick who else wins.
            if all(b.shares == best.shares for b in equals):
                node.shares, node.ends_in = best.shares, best.ends_in

    def best(self, node: Node, seat: int, actions: Iterable[int]) -> int:
        """The quickest proved win; or else the most tried action; or else the slowest loss."""
        untried = Branch(self.seats)
        floor = max((b.shares[seat] for b in node.branches.values() if b.ends_in), default=0)

        def rank(action: int) -> tuple[float, ...]:
            branch = node.branches.get(action, untried)
            share = branch.shares[seat]
            if branch.ends_in and share in (0, 1):
                return (1, -branch.ends_in) if share else (-1, branch.ends_in)
            return 0, share >= floor, branch.visits, share, self.rng.random()

        return max(actions, key=rank)

    def verdict(self, turn: Turn) -> Analysis:
        root, number = self.root, self.best(self.root, self.seat, self.choices)
        action = turn.legal[list(turn.legal_ids).index(number)]
        branch = root.branches.get(number, Branch(self.seats))
        even, visits = 1 / len(self.teams), root.visits
        usual = [(even + visits * share) / (1 + visits) for share in root.shares]
        # The best of many actions that were each tried a few times has also been the luckiest.
        trust = 1 if branch.ends_in else branch.visits / (branch.visits + 10)
        pairs = zip(branch.shares, usual, strict=True)
        shares = tuple(trust * own + (1 - trust) * mean for own, mean in pairs)
        value = 2 * shares[self.seat] - 1
        wins_in = int(value) * root.ends_in if root.ends_in and abs(value) == 1 else None
        return Analysis(action, value, (action,), 1, root.visits, wins_in, shares)
