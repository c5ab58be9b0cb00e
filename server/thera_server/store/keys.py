"""Every key's name: format 2 of the store. What is in braces is a Redis Cluster hash tag.

A *bucket* holds matches. The *directory* holds players, and what is derived from many matches.
Player names are in lower case wherever they are part of a key, a field or a member.
"""

import hashlib
import re
from functools import cache
from typing import NamedTuple

FORMAT = 2

_DIGITS = "0123456789abcdefghjkmnpqrstvwxyz"
_MATCH_ID = re.compile(f"[{_DIGITS}]{{14}}")
_BUCKETS = {
    high + low: 32 * i + j for i, high in enumerate(_DIGITS) for j, low in enumerate(_DIGITS)
}
MAX_BUCKETS = len(_BUCKETS)


def match_id(seed: bytes, *, buckets: int = 1, beside: str | None = None) -> str:
    """Two digits of bucket, then 60 bits of the seed's hash. `beside` picks that match's bucket."""
    digest = hashlib.sha256(seed).digest()
    bucket = bucket_of(beside) if beside else spread(seed) % buckets
    return "".join(_DIGITS[digit % 32] for digit in (bucket // 32, bucket, *digest[:12]))


def spread(seed: bytes) -> int:
    """The number whose remainder, by the number of buckets, is the bucket of the seed's match."""
    return int.from_bytes(hashlib.sha256(seed).digest()[-4:])


def is_match_id(text: str) -> bool:
    return _MATCH_ID.fullmatch(text) is not None


def bucket_of(match: str) -> int:
    return _BUCKETS[match[:2]]


class Bucket(NamedTuple):
    clock: str
    """String: the bucket's playing time and its last heartbeat. See lua/clock.lua."""
    deadlines: str
    """Sorted set: each match that is not over, by its deadline in playing time."""
    listeners: str
    """Hash: match -> the nodes that listen for its events."""
    outbox: str
    """Sorted set: "match:length" for each change that the directory may lack, by wall time."""
    logs: str
    """With a match's id, a string: its log. See matches/log_format.py and `pack_log`."""
    channels: str
    """With a node's id, a sharded channel."""
    nodes: str
    """Sorted set: nodes that have players online, by their last heartbeat. See lua/sweep.lua."""


@cache
def bucket(number: int) -> Bucket:
    names = ("clock", "deadlines", "listeners", "outbox", "log:", "hints:", "nodes")
    return Bucket(*(f"thera:{{b{number}}}:{name}" for name in names))


def log(match: str) -> str:
    return bucket(bucket_of(match)).logs + match


_D = "thera:{d}:"

META = _D + "meta"
"""Hash: format; migrating, until all that an earlier format left is converted; indexed,
once every match is in the `index`; buckets;
files, the mark of the file store that has its pieces;
revocations, which counts bans and replaced tokens; replicas, the number to wait for; and
reconciled, the fingerprint of the Cluster's masters when the directory was last compared with the
logs."""
MIGRATOR = _D + "migrator"
"""String, expiring: the node that is converting the store."""
GAMES = _D + "games"
"""Set: the added games that this store has ever hosted."""
UNREAD = _D + "unread"
"""Set: "game@version" for each that has matches of format 1, converted without the game at hand."""
LADDERS = _D + "ladders"
"""Hash: a ladder's name -> its thera.v1.Rules, in base 64."""
PLAYERS = _D + "players"
"""Hash: player -> account, as JSON."""
TOKENS = _D + "tokens"
"""Hash: the hash of a token, their own or an app's -> player."""
INVITATIONS = _D + "invitations"
"""Hash: an invitation code's hash -> uses left."""
INVITATION_NOTES = _D + "invitation-notes"
"""Hash: an invitation code's hash -> what the host knows of it, as JSON."""
SUMMARIES = _D + "summaries"
"""Hash: match -> its version (4 bytes), whether it is over (1), and a thera.v1.Match."""
ENDED = _D + "ended"
"""Sorted set: each match that is over, by the wall time of its end."""
RETIRED = _D + "retired"
"""Hash: a rated match that retention deleted -> its thera.v1.Match, to rebuild ratings from."""
OVERRULED = _D + "overruled"
"""Hash: a rated match -> the ranks that a referee gave it, as JSON: none, if it is annulled."""
STALE_LADDERS = _D + "stale-ladders"
"""Set: the ladders that must be rated anew, because of such a ruling or a lost end."""
REOPENED = _D + "reopened"
"""Set: rated matches that are counted, although their end was lost. Only format 1 added to it."""
UNDONE = _D + "undone"
"""Hash: a match whose end a failover lost -> the thera.v1.Match of that end, until any tournament
that counted it has been corrected."""
RATING_CHANGES = _D + "rating-changes"
"""Hash: a rated match -> each seat's rating before and after it, with spaces between."""
NODES = _D + "nodes"
"""Sorted set: nodes that have players online, seeks or added games, by their last heartbeat."""
EDITIONS = _D + "editions"
"""Hash: one of those nodes -> the editions of its added games, with spaces between."""
ONLINE = _D + "online"
"""Sorted set, by text: "player node"."""
BOTS = _D + "bots"
"""Hash: player -> "node game...", for their newest Play stream."""
TERMS = _D + "terms"
"""Hash: player -> the terms of the same stream, as JSON."""
TOURNAMENTS = _D + "tournaments"
"""Hash: tournament -> a thera.v1.Tournament without standings."""
TOURNAMENTS_ENDED = _D + "tournaments-ended"
"""Sorted set: each tournament that is over, by the wall time of its end."""
AGENDA = _D + "agenda"
"""Sorted set: tournaments, by the wall time from which a node must work on them."""
TURNS = _D + "turns"
"""Hash: tournament -> "node time", for the node that works on it until that wall time."""
PAIRINGS = _D + "pairings"
"""Hash: match -> its set-up, from its pairing until its bucket has it."""
CLAIMS = _D + "claims"
"""Hash: the end of a requested match's id -> "match time", until SUMMARIES has the match."""
PENDING_VERSIONS = _D + "pending-versions"
"""Sorted set: "tournament entrant number" for each version with no verdict, by wall time."""
UNUSED_PIECES = _D + "unused-pieces"
"""Sorted set: "digest author" for each piece that no version uses, by the wall time since."""
STRAY_FILES = _D + "stray-files"
"""Sorted set: files that may be in the file store but are nobody's pieces, by wall time."""
NOTICES = _D + "news:"
"""With a node's id, a sharded channel."""
NOTICES_OF_FORMAT_1 = _D + "notices:*"
"""A pattern. Every running node of format 1 has subscribed to such a channel."""
UNINDEXED_LISTS = _D + "all:*"
"""A pattern, for the lists of matches in a store that has no `index` yet."""
LOGS = "thera:{b*}:log:*"
"""A pattern."""


RUNNER_TOKENS = _D + "runner-tokens"
"""Set: the hashes of runners' tokens."""


class WorkKeys(NamedTuple):
    places: str
    """Hash: work -> its lane, its ticket, its failures and any lease, as JSON."""
    descriptions: str
    """Hash: work -> what it is, as JSON."""
    waiting: str
    """Sorted set, by text: "lane ticket work"."""
    lanes: str
    """Sorted set: each lane in which work waits, the next to be served first."""
    leases: str
    """Sorted set: leases, by the wall time at which they run out."""
    holders: str
    """Hash: a lease, and the request that got it -> its work."""
    counts: str
    """Hash: tickets; beat, the last sweep; slots, of all runners; "runner NAME", the slots of one;
    and "held LANE", the leases of a lane."""
    runners: str
    """Sorted set: runners, by the wall time until which they count as online."""


WORK = WorkKeys(*(f"{_D}work:{name}" for name in WorkKeys._fields))


def arrivals(tournament_id: str) -> str:
    """Sorted set, expiring: "entrant mark" for each version being unpacked, by when it began."""
    return f"{_D}arrivals:{tournament_id}"


def index(player: str | None) -> str:
    """Sorted set, by text, of a player's or all public matches: "game status access entry".

    The status is the protocol's number, the access is + if the match is public and - if not, and
    the entry is "creation time in hex:match". So each kind of match is one range, in order of time.
    """
    return f"{_D}index:{(player or '').lower()}"


def open_matches(player: str | None) -> str:
    """Sorted set, by text: the entries of a player's or all public matches that are not over."""
    return f"{_D}open:{(player or '').lower()}"


def engagements(player: str) -> str:
    """Set: matches, not yet over, that the player created or sits in."""
    return f"{_D}engagements:{player.lower()}"


def ends(player: str) -> str:
    """Stream, expiring: the player's matches as they end, if they follow them. See lua/ends.lua."""
    return f"{_D}ends:{player.lower()}"


def owned(player: str, *, throwaway: bool = False) -> str:
    """Sorted set: the player's bots, or their throwaway ones of the last day, by creation time."""
    return f"{_D}{'throwaways' if throwaway else 'owned'}:{player.lower()}"


def tournament(tournament_id: str) -> str:
    """List: its log. Each entry is a random mark (8 bytes), the wall time (6) and JSON."""
    return f"{_D}tournament:{tournament_id}"


def tournament_draft(tournament_id: str, mark: bytes) -> str:
    """List, expiring: a league's checkpoint, while it is written. It then becomes the log."""
    return f"{_D}tournament-draft:{tournament_id}:{mark.hex()}"


def tournaments_of(player: str | None) -> str:
    """Sorted set, by text: "creation time in hex:tournament", for a player's or for all."""
    return f"{_D}tournaments-of:{(player or '').lower()}"


def organising(player: str) -> str:
    """Set: tournaments, not yet over, that the player organises."""
    return f"{_D}organising:{player.lower()}"


def submitters(tournament_id: str) -> str:
    """Sorted set, by text: the entrants who have versions in the tournament."""
    return f"{_D}submitters:{tournament_id}"


def versions(tournament_id: str, player: str) -> str:
    """Hash: a version's number -> its record, as JSON."""
    return f"{_D}versions:{tournament_id}:{player.lower()}"


def pieces(author: str) -> str:
    """Hash: a piece's digest -> "name size uses", and bytes -> what they take in all."""
    return f"{_D}pieces:{author.lower()}"


def booking(player: str) -> str:
    """String, expiring: the tournament that the player is playing for."""
    return f"{_D}booking:{player.lower()}"


def next_booking(player: str) -> str:
    """String, expiring: the rank of the tournament that has waited longest for the player."""
    return f"{_D}next-booking:{player.lower()}"


def ratings(ladder_name: str) -> str:
    """Hash: player -> rating, as JSON."""
    return f"{_D}ratings:{ladder_name}"


def ladder(ladder_name: str) -> str:
    """Sorted set: players, by rating."""
    return f"{_D}ladder:{ladder_name}"


def journal(ladder_name: str) -> str:
    """List, expiring, while a ladder is rated anew: a token, then each match rated meanwhile."""
    return f"{_D}journal:{ladder_name}"


def seeks(pool: str) -> str:
    """Hash, expiring: seek -> its terms, as JSON."""
    return f"{_D}seeks:{pool}"


def paired(seek: str) -> str:
    """String, expiring: the match that a seek went into."""
    return f"{_D}paired:{seek}"


def scratch(number: int) -> str:
    """String, deleted as soon as it is written: a write to wait for replicas after."""
    return f"thera:{{w{number}}}:scratch"
