"""The settings that a node itself obeys. Hosting adds its own to these."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from thera_server.store.keys import MAX_BUCKETS

_WEEK = 7 * 24 * 3600


def _split_commas(value: object) -> object:
    items = [value] if isinstance(value, str) else value
    if isinstance(items, list | tuple) and all(isinstance(item, str) for item in items):
        return [part.strip() for item in items for part in item.split(",") if part.strip()]
    raise ValueError("give a list of strings, or one string with commas")


LIST = BeforeValidator(_split_commas)


def _file_store(text: str) -> str:
    if "\0" in text or ("://" in text and not re.match(r"s3://[^/@]+(/|$)", text)):
        raise ValueError("give a folder, or s3://BUCKET/PREFIX")
    return text


def _runners(value: object) -> object:
    word = str(value).strip().lower()
    if value is None or word in ("off", "false"):
        return None
    if word != "auto" and not (word.isascii() and word.isdigit()):
        raise ValueError("give a number of matches, auto or off")
    return word


class Limits(BaseModel):
    games: Annotated[tuple[Annotated[str, AfterValidator(str.lower)], ...], LIST] = Field(
        (),
        description="The installed games to offer, by name or as in openspiel_*. If none, all.",
    )
    game_seconds: float = Field(
        5,
        ge=0.1,
        le=3600,
        description="How long an added game's code may take for one action, or to draw a position.",
    )
    game_memory_mb: int = Field(
        1024, ge=64, le=1 << 20, description="MiB that one process of an added game may take."
    )
    registration: Literal["open", "invitation"] = Field(
        "open", description="Whether anyone may register, or only holders of an invitation code."
    )
    organisers: Annotated[tuple[str, ...], LIST] = Field(
        (),
        description="The players who may create tournaments. If none is named, anyone may, but "
        "not with hand-ins on a server that others can reach.",
    )
    runners: Annotated[int | Literal["auto"] | None, BeforeValidator(_runners)] = Field(
        None,
        description="Take handed-in bots, and play this many of their matches at once on this "
        "machine. With 0, only other machines do. auto is one for each core, or off if no sandbox "
        "can start here.",
    )
    lease_seconds: float = Field(
        15, ge=0.1, le=3600, description="A runner that is silent for so long loses its work."
    )
    buckets: int = Field(
        0,
        ge=0,
        le=MAX_BUCKETS,
        description="Hash slots that new matches are spread over. The store's number only grows. "
        "0 keeps it, and starts a new store with the fewest that use every master.",
    )
    replicas: int | None = Field(
        None,
        ge=0,
        le=16,
        description="Replicas of each Redis master that must have a write before anyone is told "
        "of it. The store keeps a server's number. Until it has one: 1 if it has replicas.",
    )
    allow_data_loss: bool = Field(
        False, description="Serve from a Redis that neither syncs each write nor has a replica."
    )
    retention_days: float = Field(
        0,
        ge=0,
        le=36500,
        description="Days after its end that a match or tournament is deleted. 0 is never.",
    )
    files: Annotated[str, AfterValidator(_file_store)] = Field(
        "",
        description="Where handed-in bots and their output are kept: a folder, or "
        "s3://BUCKET/PREFIX with the usual AWS_ variables. All nodes need the same one. If none, "
        "the folder files in the data folder.",
    )
    fill_seconds: float = Field(
        600, ge=0.1, le=_WEEK, description="A match or challenge not filled by then is aborted."
    )
    first_action_seconds: float = Field(
        300,
        ge=0.1,
        le=_WEEK,
        description="A match with no action by then, or within the first seat's clock, is aborted.",
    )
    idle_seconds: float = Field(
        86400, ge=0.1, le=_WEEK, description="The longest turn in an untimed match."
    )
    max_message_kb: int = Field(256, ge=1, le=65536, description="The largest request, in KiB.")
    max_batch: int = Field(
        1024, ge=1, description="Actions or creations in one request on a stream."
    )
    max_name_length: int = Field(32, ge=1, le=32, description="Characters in a new player's name.")
    max_open_matches: int = Field(
        1000, ge=1, description="Matches, not yet over, that one player has created or sits in."
    )
    max_bots: int = Field(
        10, ge=0, description="Bots that belong to one player, and so need no invitation."
    )
    max_throwaways: int = Field(
        1000, ge=0, description="The same for the arena's throwaway players, in any 24 hours."
    )
    max_open_tournaments: int = Field(
        10, ge=0, description="Tournaments, not yet over, that one player organises."
    )
    max_entrants: int = Field(1024, ge=2, le=4096, description="Entrants in one tournament.")
    max_tournament_matches: int = Field(
        200_000, ge=1, description="Matches that one tournament's format may call for."
    )
    max_tournament_matches_at_once: int = Field(
        256, ge=1, le=4096, description="Matches of one tournament that are under way together."
    )
    max_versions_per_day: int = Field(
        30, ge=1, description="Versions that one entrant hands in to a tournament in any 24 hours."
    )
    max_stored_mb: int = Field(
        4096,
        ge=1,
        description="MiB of one author's handed-in and built files, in all tournaments. What "
        "versions have in common counts once.",
    )
    max_streams: int = Field(
        1024,
        ge=1,
        description="Play, RunMatches and WatchMatch streams of one player, on each node.",
    )
    max_lobby_streams: int = Field(
        32, ge=1, description="Seeks, and again WatchLobby streams, of one player, on each node."
    )
    max_anonymous_streams: int = Field(
        2048, ge=1, description="Streams without a token from one address, on each node."
    )
    max_backlog_kb: int = Field(
        16384, ge=1, description="KiB of unread updates at which a stream is ended."
    )
    refusals_per_minute: int = Field(
        600,
        ge=1,
        description="Refusals of one kind of call, for one player or address, on each node.",
    )
    creations_per_minute: int = Field(
        12000, ge=1, description="Matches and seeks that one player makes, on each node."
    )
    tournament_changes_per_minute: int = Field(
        600, ge=1, description="One player's calls that create or change tournaments, on each node."
    )
    registrations_per_minute: int = Field(
        300, ge=1, description="Registrations from one address, on each node."
    )
    new_tokens_per_minute: int = Field(
        5, ge=1, description="Times that one player replaces their token, on each node."
    )

    @property
    def others_can_reach(self) -> bool:
        return False

    @property
    def file_store(self) -> str:
        return self.files
