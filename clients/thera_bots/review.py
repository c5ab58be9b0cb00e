"""Going over a match: each seat's chances, the best actions, and where it was lost.

Every position gets a short look. Then the actions that seem to cost most get a longer one, in which
the played action and the best are judged alike. A bot is only ever given the mover's view.
"""

from collections.abc import Callable
from dataclasses import dataclass

from thera_bots import search
from thera_bots.analysis import Analysis, Shares, shares_of
from thera_bots.mcts import MctsBot
from thera_client.bot import LocalTurn
from thera_client.thoughts import withdrawn_seat
from thera_games.game import Action, State
from thera_games.records import Record
from thera_games.registry import find_game
from thera_games.text import squeeze

Judge = type[search.SearchBot] | type[MctsBot]

MISTAKE = 0.1
"""The least loss of chance for which an action is named."""
_MOST_NAMED = 3
_SECOND_LOOKS = 5
_LONGER = 3
"""The time of a second look's search, in first looks."""


@dataclass(frozen=True, slots=True)
class Step:
    """One entry of a record's actions."""

    at: int
    """The number of actions before it."""
    seat: int
    played: str
    best: Action | None
    """None for a seat that went out when it was not to move."""
    chances: Shares
    """Before the action."""
    loss: float
    """How much of its chance the seat gave up, by not playing the best."""


@dataclass(frozen=True, slots=True)
class Review:
    steps: list[Step]
    last_chances: Shares
    """After the last of the steps."""
    lost_at: list[Step]
    """The worst mistakes of those who did not win, the worst first."""


def review(
    record: Record,
    bot: Judge,
    seconds: float,
    only: int | None = None,
    progress: Callable[[float], object] = lambda share: None,
) -> Review:
    """Of all the actions, or `only` that from one position. `progress` hears the share done."""
    reviewer = _Reviewer(record, bot, seconds)
    places = range(len(record.actions)) if only is None else range(only, only + 1)
    looks = min(_SECOND_LOOKS, len(places))
    total = len(places) + looks * 2 * _LONGER
    reviewer.warm_up(places[0])
    # From the end, so that an engine which remembers positions knows what lies ahead.
    for done, at in enumerate(reversed(places), 1):
        reviewer.look(at)
        progress(done / total)
    blamed = reviewer.losers() if only is None else [reviewer.seat(only)]
    checked: list[int] = []
    for done in range(1, looks + 1):
        suspects = (at for at in places if at not in checked and reviewer.seat(at) in blamed)
        worst = max(suspects, key=reviewer.drop, default=None)
        if worst is None or reviewer.drop(worst) < MISTAKE:
            break
        checked.append(worst)
        reviewer.look_again(worst)
        progress((len(places) + done * 2 * _LONGER) / total)

    steps = [reviewer.step(at) for at in places]
    mistakes = [step for step in steps if step.at in checked and step.loss >= MISTAKE]
    mistakes.sort(key=lambda step: (step.loss, step.at), reverse=True)
    return Review(steps, reviewer.chances_at(places.stop), mistakes[:_MOST_NAMED])


class _Reviewer:
    def __init__(self, record: Record, bot: Judge, seconds: float) -> None:
        self._record, self._bot, self._seconds = record, bot, seconds
        self._game = find_game(record.rules.game)
        self._teams = self._game.teams(record.rules)
        self._certain = not (self._game.has_secrets or self._game.secret_deal)
        self._states = list(record.states())
        self._best: dict[int, Action] = {}
        self._before: dict[int, Shares] = {}
        self._after: dict[int, Shares] = {}
        """With chance or secrets: what the mover could expect of its action, whatever came."""

    def warm_up(self, at: int) -> None:
        self._search(self._states[at], 0)

    def look(self, at: int) -> None:
        self._best[at], self._before[at] = self._search(self._states[at], self._seconds)
        seat, played = self.seat(at), self._played(at)
        if played and not self._certain:
            same = played.id == self._best[at].id
            self._after[at] = self._before[at] if same else self._worth(at, played, self._seconds)
        elif played and self._before[at][seat] < self.chances_at(at + 1)[seat] == 1:
            # The player found a win that the bot sees only one action later.
            self._best[at], self._before[at] = played, self._before[at + 1]

    def look_again(self, at: int) -> None:
        seconds, played = _LONGER * self._seconds, self._played(at)
        first_choice, settled = self._best[at], self._is_settled(at)
        if not settled:
            self._best[at], self._before[at] = self._search(self._states[at], seconds)
        if played is None:
            return
        if not self._certain:
            self._after[at] = self._worth(at, played, seconds)
        elif not self._is_settled(at + 1):
            self._before[at + 1] = self._worth(at, played, seconds)
        seat, after = self.seat(at), self._chances_after(at)
        rival = first_choice if self._best[at].id == played.id else self._best[at]
        if rival.id != played.id and not settled:
            worth = self._worth(at, rival, seconds)
            better = worth[seat] > after[seat]
            self._best[at], self._before[at] = (rival, worth) if better else (played, after)

    def drop(self, at: int) -> float:
        """The fall in the acting seat's chance, even if the bot would have played the same."""
        seat = self.seat(at)
        return self._before[at][seat] - self._chances_after(at)[seat]

    def chances_at(self, at: int) -> Shares:
        if at not in self._before:
            self._before[at] = self._chances(self._states[at], self._seconds)
        return self._before[at]

    def step(self, at: int) -> Step:
        seat, state, played = self.seat(at), self._states[at], self._played(at)
        best = self._best[at] if seat == state.to_move else None
        loss = 0 if played and best and played.id == best.id else max(0, self.drop(at))
        text = self._game.notate(state, played) if played else squeeze(self._record.actions[at])
        return Step(at, seat, text, best, self._before[at], loss)

    def losers(self) -> list[int]:
        """All the seats, if the match is drawn or unfinished."""
        outcome, seats = self._states[-1].outcome, range(self._record.rules.seats)
        return [seat for seat in seats if outcome and outcome.ranks[seat] > 1] or list(seats)

    def seat(self, at: int) -> int:
        out = withdrawn_seat(squeeze(self._record.actions[at]))
        return (self._states[at].to_move or 0) if out is None else out

    def _is_settled(self, at: int) -> bool:
        """Whether a win is proved there, which another search could only fail to see."""
        return self._certain and 1 in self.chances_at(at)

    def _chances_after(self, at: int) -> Shares:
        return self._after.get(at) or self.chances_at(at + 1)

    def _played(self, at: int) -> Action | None:
        """None where a seat resigned or ran out of time."""
        state, text = self._states[at], self._record.actions[at]
        if withdrawn_seat(squeeze(text)) is not None:
            return None
        return state.view(state.to_move).parse(text)

    def _worth(self, at: int, action: Action, seconds: float) -> Shares:
        state = self._states[at]
        if self._certain:
            return self._chances(state.play(action), seconds)
        # The true next state has luck in it, and the next seat's view other knowledge.
        turn = _turn(state, seconds)
        return self._shares(self._bot().appraise(turn, action), turn.seat)

    def _chances(self, state: State, seconds: float) -> Shares:
        if state.outcome:
            return shares_of(state.outcome, self._teams)
        return self._search(state, seconds)[1]

    def _search(self, state: State, seconds: float) -> tuple[Action, Shares]:
        turn = _turn(state, seconds)
        found = self._bot().analyse(turn)
        best = turn.legal[list(turn.legal_ids).index(found.action.id)]
        return best, self._shares(found, turn.seat)

    def _shares(self, found: Analysis, mover: int) -> Shares:
        if found.chances:
            return found.chances
        (team,) = (team for team in self._teams if mover in team)
        own = (1 + found.value) / 2
        other = (1 - own) / (len(self._teams) - 1)
        return tuple(own if seat in team else other for seat in range(self._record.rules.seats))


def _turn(state: State, seconds: float) -> LocalTurn:
    return LocalTurn(state.view(state.to_move), state.legal_actions(), seconds)
