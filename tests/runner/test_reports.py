import pytest

from thera.v1.runner_pb2 import FinishWorkRequest
from thera_runner.reports import REPORT_BYTES, Transcript
from thera_server.limits import Limits


@pytest.mark.parametrize("bots", [1, 2, 4])
@pytest.mark.parametrize("length", [1, 100_000])
def test_a_flood_fits_a_report_and_keeps_its_first_and_last_words(bots, length):
    transcript, flood = Transcript(0, REPORT_BYTES // bots), "\N{SNOWMAN}" * 100_000
    transcript.started(flood)
    for version in range(2, 40_000 if length == 1 else 40):
        transcript.took_turn(version, flood[:length], flood[: min(length, 1000)])
    transcript.took_turn(50_000, f"{flood}ZeroDivisionError", flood)
    transcript.lost(flood)

    output = transcript.output
    report = FinishWorkRequest(lease_id="x" * 100, outputs=[output] * bots)
    assert report.ByteSize() <= 1024 * Limits().max_message_kb
    assert output.cut
    assert output.turns[0].match_version == 2
    assert output.turns[-1].printed.endswith("ZeroDivisionError")


def test_a_little_output_is_kept_whole_even_with_a_note_that_is_not_unicode():
    transcript = Transcript(1, REPORT_BYTES // 4)
    transcript.took_turn(2, "one\n", None)
    transcript.took_turn(4, "", None)
    transcript.took_turn(6, "", "half a pair: \ud800")
    turns = [(turn.match_version, turn.printed, turn.note) for turn in transcript.output.turns]
    assert turns == [(2, "one\n", ""), (6, "", "half a pair: ?")]
    assert not transcript.output.cut
