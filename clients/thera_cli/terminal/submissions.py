"""Versions of handed-in bots, and what bots printed, as lines and as JSON."""

from datetime import UTC
from typing import Any

from thera.v1 import submission_pb2 as pb
from thera_cli.terminal import wording
from thera_games.text import counted
from thera_system.text import printable

HEADINGS = ("Entrant", "Version", "Handed in", "Size", "Status", "Verdict")
_LONGEST_VERDICT_IN_A_ROW = 70


def status(version: pb.Version) -> str:
    return wording.enum_word(pb.VersionStatus.DESCRIPTOR, version.status)


def size(count: int) -> str:
    return f"{count / 2**20:.1f} MiB" if count >= 2**20 else f"{-(-count // 2**10)} KiB"


def to_row(version: pb.Version) -> tuple[object, ...]:
    verdict, most = version.verdict, _LONGEST_VERDICT_IN_A_ROW
    return (
        version.player,
        version.number,
        f"{version.create_time.ToDatetime(UTC).astimezone():%Y-%m-%d %H:%M}",
        size(version.size),
        "in play" if version.in_play else status(version),
        verdict if len(verdict) <= most else f"{verdict[: most - 3]}...",
    )


def to_json(version: pb.Version) -> dict[str, Any]:
    """A version from a list has no files and no logs."""
    summary = {
        "player": version.player,
        "version": version.number,
        "digest": version.digest,
        "created": version.create_time.ToJsonString(),
        "status": status(version),
        "verdict": version.verdict,
        "in_play": version.in_play,
        "size": version.size,
        "run": version.run,
        "build": version.build,
        "trial_match_id": version.trial_match_id or None,
    }
    details = {
        "files": [file.path for file in version.files],
        "left_out": list(version.left_out),
        "build_log": version.build_log,
        "trial_output": version.trial_output,
    }
    return summary | details if version.files else summary


def log_lines(version: pb.Version) -> list[str]:
    return [
        *_quoted("Its build printed:", version.build_log),
        *_quoted("In its trial it printed:", version.trial_output),
    ]


def verdict_line(version: pb.Version) -> str:
    standing = f"{status(version)}, and in play" if version.in_play else status(version)
    return printable(f"Version {version.number} is {standing}. {version.verdict}".strip())


def output_lines(output: pb.BotOutput) -> list[str]:
    lines = _quoted("While it loaded:", output.start_up)
    for turn in output.turns:
        when = f"After {counted(turn.action_count, 'action', 'actions')}"
        lines += _quoted(f"{when}, it printed:", turn.printed)
        lines += _quoted(f"{when}, it noted:", turn.note)
    if output.cut:
        lines.append("It printed more than is kept.")
    if output.fault:
        lines.append(printable(output.fault))
    title = printable(f"{output.player}, version {output.version}")
    return [title, *lines]


def output_to_json(output: pb.BotOutput) -> dict[str, Any]:
    return {
        "seat": output.seat,
        "player": output.player,
        "version": output.version,
        "start_up": output.start_up,
        "turns": [
            {"at": turn.action_count, "printed": turn.printed, "note": turn.note or None}
            for turn in output.turns
        ],
        "fault": output.fault or None,
        "cut": output.cut,
    }


def _quoted(heading: str, text: str) -> list[str]:
    """Each line is marked, so that a bot's words cannot pass for Thera's."""
    lines = [f"  | {printable(line.expandtabs())}".rstrip() for line in text.rstrip().splitlines()]
    return [heading, *lines] if lines else []
