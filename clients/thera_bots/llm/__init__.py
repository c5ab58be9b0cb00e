"""A language model as a player, through any server that speaks OpenAI's chat API."""

from thera_bots.llm.bot import LlmBot

__all__ = ["LlmBot"]
