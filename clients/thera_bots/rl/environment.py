"""Any of Thera's games as a PettingZoo AEC environment. It needs no server."""

import operator
from collections.abc import Mapping
from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from thera_bots.rl.observations import Observation, observe, observe_seat
from thera_games import boards
from thera_games.game import Outcome, State
from thera_games.records import Record, outcome_to_json
from thera_games.registry import find_game


def env(
    game: str,
    seats: int | None = None,
    options: Mapping[str, object] | None = None,
    render_mode: str | None = None,
) -> Any:
    """A `TheraEnv` in PettingZoo's usual wrapper, which insists on `reset` first."""
    return _Ordered(TheraEnv(game, seats, options, render_mode))


def _forwarded(name: str) -> property:
    return property(
        operator.attrgetter(f"env.{name}"), lambda self, value: setattr(self.env, name, value)
    )


class _Ordered(OrderEnforcingWrapper):  # type: ignore[misc]
    """The same checks, but an ordinary step is spared the wrapper's layers and `__getattr__`."""

    agents = _forwarded("agents")
    agent_selection = _forwarded("agent_selection")

    def last(self, observe: bool = True) -> Any:
        return self.env.last(observe) if self._has_reset else super().last(observe)

    def step(self, action: ArrayLike | None) -> None:
        if self._has_reset and self.env.agents:
            self._has_updated = True
            self.env.step(action)
        else:
            super().step(action)

    def __str__(self) -> str:
        return str(self.env)


class TheraEnv(AECEnv):  # type: ignore[misc]
    """Agents are `seat_0`, `seat_1` and so on. Actions are the protocol's ids."""

    _state: State

    def __init__(
        self,
        game: str,
        seats: int | None = None,
        options: Mapping[str, object] | None = None,
        render_mode: str | None = None,
    ) -> None:
        super().__init__()
        if render_mode not in (None, "ansi", "human"):
            raise ValueError(
                f"The render mode must be None, 'ansi' or 'human', not {render_mode!r}."
            )
        self.game = find_game(game)
        self.rules = self.game.rules(seats, options)
        self.render_mode = render_mode
        self.metadata = {
            "name": f"thera_{self.game.name}_v0",
            "render_modes": ["ansi", "human"],
            "is_parallelizable": False,
        }
        self.possible_agents = [f"seat_{seat}" for seat in range(self.rules.seats)]
        self._rng = Random()
        self._begin()
        shape = observe(self._state.view(0), ())["observation"].shape
        count = len(self.game.actions)
        self.action_spaces = {agent: spaces.Discrete(count) for agent in self.possible_agents}
        self.observation_spaces = {
            agent: spaces.Dict(
                observation=spaces.Box(0, 1, shape, np.float32),
                action_mask=spaces.Box(0, 1, (count,), np.int8),
            )
            for agent in self.possible_agents
        }

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """`options` may hold a record's `start` or `deal`, to begin from."""
        if seed is not None:
            self._rng = Random(operator.index(seed))
        given = options or {}
        self._begin({name: given[name] for name in self.game.deal_fields if name in given})
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self.agent_selection = self.agents[0]
        self._select_next_agent()

    def observe(self, agent: str) -> Observation:
        return observe_seat(self._state, self.possible_agents.index(agent))

    def step(self, action: ArrayLike | None) -> None:
        """An action outside the mask raises `GameError` with the rule, and changes nothing."""
        if self._state.outcome:
            self._was_dead_step(action)
            return
        if action is None:
            raise ValueError(
                f"{self.agent_selection} is to move, so step() needs an action id, not None."
            )
        chosen = self.game.action(_one_id(action))
        before, self._state = self._state, self._state.play(chosen)
        self._actions.append(self.game.notate(before, chosen))
        self._select_next_agent()

    def record(self) -> Record:
        """The match so far, secrets included: for `thera replay`, not for an agent."""
        outcome = outcome_to_json(self._state.outcome)
        return Record(self.rules, self._deal, tuple(self._actions), {"outcome": outcome})

    def render(self) -> str | None:
        """The board in text, as a spectator sees it. The mode "human" prints it instead."""
        if self.render_mode is None:
            return None
        text = boards.draw(self._state.view(None), self.possible_agents)
        if self.render_mode == "ansi":
            return text
        print(text)
        return None

    def close(self) -> None:
        """There is nothing to release."""

    def _begin(self, deal: Mapping[str, Any] | None = None) -> None:
        deal = deal or self.game.deal(self.rules, self._rng)
        self._state = self.game.start(self.rules, deal)
        self._deal = deal
        self._actions: list[str] = []

    def _select_next_agent(self) -> None:
        state = self._state
        if state.to_move is not None:
            self.agent_selection = self.possible_agents[state.to_move]
        elif state.outcome:
            for seat, agent in enumerate(self.agents):
                self.rewards[agent] = self._reward(state.outcome, seat)
                self.terminations[agent] = True
                self.infos[agent] = {"outcome": outcome_to_json(state.outcome)}
            self._accumulate_rewards()
        if self.render_mode == "human":
            self.render()

    def _reward(self, outcome: Outcome, seat: int) -> float:
        """The mean over the seat's rivals of 1 for ranking above, -1 for below and 0 for a tie."""
        ranks = outcome.ranks
        rivals = [
            other for team in self.game.teams(self.rules) if seat not in team for other in team
        ]
        leads = [(ranks[rival] > ranks[seat]) - (ranks[rival] < ranks[seat]) for rival in rivals]
        return sum(leads) / len(leads)


def _one_id(action: ArrayLike) -> int:
    """A model that works on batches gives its action as an array of one."""
    if isinstance(action, (int, np.integer)):
        return int(action)
    ids = np.asarray(action)
    if ids.size != 1 or ids.dtype.kind not in "iubO":
        given = f"{ids.size} of type {ids.dtype}"
        raise TypeError(f"step() takes one whole number, an action's id, not {given}.")
    return operator.index(ids.item())
