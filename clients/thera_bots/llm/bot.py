"""The bot `llm:MODEL`. It imports `openai` only when it is prepared, since that is an extra."""

from collections import Counter
from collections.abc import Mapping
from importlib.util import find_spec
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from thera_bots.llm.answers import read_action
from thera_client.bot import Bot, LocalTurn, Turn
from thera_client.errors import TheraError, bad_bot
from thera_client.thoughts import NOTE_LENGTH, BotFault
from thera_contests.causes import Cause
from thera_games.game import Action, GameError
from thera_games.text import as_clause, counted

if TYPE_CHECKING:
    from thera_bots.llm.chat import Reply
    from thera_client.briefing import Briefing, ServerBriefings

_HOW_TO_ANSWER = (
    "Reason briefly. Then end your reply with a line that has ACTION: and one of your legal "
    "actions, exactly as it is listed."
)
_SERVER_AWAY = {"UNREACHABLE", "STORE_UNAVAILABLE", "RATE_LIMITED"}


class LlmBot(Bot):
    """Plays what the model chooses, and nothing else. A subclass may replace `prompt`."""

    model = ""
    tries = 3
    """The answers that it may give in one turn. If none is legal, it resigns."""
    options: Mapping[str, Any] = MappingProxyType({})
    """Further fields of each request, such as `temperature`."""

    _briefings: "ServerBriefings | None" = None

    def prompt(self, briefing: "Briefing") -> str:
        """The question for one action."""
        return f"You are playing a board game, to win.\n\n{briefing}\n\n{_HOW_TO_ANSWER}"

    @classmethod
    def prepare(cls) -> None:
        """Asks one small question, so that a bad key or name shows before any match."""
        if not (isinstance(cls.model, str) and cls.model):
            raise bad_bot("The bot names no model: write llm:MODEL, or set `model` in its class.")
        if type(cls.tries) is not int or cls.tries < 1:
            raise bad_bot(f"The parameter tries is a number from 1, not {cls.tries!r}.")
        if not isinstance(cls.options, Mapping):
            raise bad_bot("The parameter options is a dict, as in options={'temperature': 0}.")
        if find_spec("openai") is None:
            raise bad_bot(
                'A language model needs openai: run `pip install ".[llm]"` in Thera\'s folder.'
            )
        import asyncio  # Late, since every sandboxed bot imports this module for each match.

        from thera_bots.llm.chat import Chat, ChatError

        try:
            asyncio.run(Chat(cls.model, dict(cls.options), Counter()).probe())
        except ChatError as error:
            raise bad_bot(str(error)) from None

    async def choose(self, turn: Turn) -> Action:
        from thera_bots.llm.chat import Chat, ChatError
        from thera_client.runner.turns import LiveTurn

        is_live = isinstance(turn, LiveTurn)
        usage = turn.match.usage if isinstance(turn, LiveTurn) else Counter[str]()
        messages = [{"role": "user", "content": self.prompt(await self._briefing(turn))}]
        refusals: list[str] = []
        while True:
            try:
                reply = await Chat(self.model, dict(self.options), usage).ask(
                    messages, persist=is_live
                )
            except ChatError as error:
                raise BotFault(Cause.CRASHED, str(error)) from None
            usage["answers"] += 1
            try:
                action = read_action(_whole_lines(reply), turn)
            except GameError as error:
                usage["illegal_answers"] += 1
                why = f"{'The reply was cut off. ' * reply.is_cut_off}{error}"
                refusals.append(why)
                if len(refusals) >= self.tries:
                    turn.note(_note(refusals, reply))
                    answers = counted(self.tries, "answer", "answers")
                    sentence = f"It gave no legal action in {answers}: {as_clause(GameError(why))}"
                    raise BotFault(Cause.ILLEGAL, sentence) from None
                messages.append({"role": "assistant", "content": reply.text or "(nothing)"})
                messages.append({"role": "user", "content": f"{why} {_HOW_TO_ANSWER}"})
            else:
                turn.note(_note(refusals, reply))
                return action

    async def _briefing(self, turn: Turn) -> "Briefing":
        import asyncio

        from thera_client.briefing import ServerBriefings, local_briefing
        from thera_client.runner.turns import LiveTurn

        if isinstance(turn, LocalTurn):
            return local_briefing(turn)
        assert isinstance(turn, LiveTurn)
        self._briefings = self._briefings or ServerBriefings(turn.match.client, turn.match_id)
        while True:
            try:
                return (await self._briefings.newest())[0]
            except TheraError as error:
                if error.reason not in _SERVER_AWAY:
                    raise
            await asyncio.sleep(1)


def _whole_lines(reply: "Reply") -> str:
    """Half of an action may be another action, so a line that was cut off does not count."""
    return reply.text.rpartition("\n")[0] if reply.is_cut_off else reply.text


def _note(refusals: list[str], reply: "Reply") -> str:
    """Of long reasoning it keeps the end, where the conclusion is."""
    start = "".join(f"Refused: {why}\n" for why in refusals)[-NOTE_LENGTH // 2 :]
    reasoning, room = f"{reply.reasoning}\n{reply.text}".strip(), NOTE_LENGTH - len(start)
    return start + (reasoning if len(reasoning) <= room else f"...{reasoning[3 - room :]}")
