"""Handed-in bots that cost little to play, and tournaments for them."""

import base64
from datetime import UTC, datetime, timedelta

from tests.rig import wait_until

RUN = "stdio:./bot.sh"


def bot(remark="thinking"):
    """It plays on from the first seat, which passes a trial, and crashes in the second."""
    return f"""\
#!/bin/sh
read -r turn
echo "{remark}" >&2
case $turn in *'"seat":1'*) exit 3;; esac
legal=${{turn#*\\"legal\\":[\\"}}
echo '{{"action": "'"${{legal%%\\"*}}"'", "note": "<i>first</i> will do"}}'
while read -r turn; do
    legal=${{turn#*\\"legal\\":[\\"}}
    echo "${{legal%%\\"*}}"
done
"""


def in_days(days):
    return (datetime.now(UTC) + timedelta(days=days)).isoformat()


class Contest:
    def __init__(self, organiser, its_id=None, **terms):
        self.organiser = organiser
        if its_id is None:
            setup = {"title": "Cup", "rules": {"game": "santorini"}, "open": True, "hand_in": {}}
            made = organiser.call("TournamentService/CreateTournament", setup=setup | terms)
            its_id = made["tournament"]["id"]
        self.id, self.route = its_id, f"#/tournament/{its_id}"

    def tell(self, verb, **fields):
        self.organiser.call(f"TournamentService/{verb}Tournament", tournament_id=self.id, **fields)

    def hand_in(self, author, source):
        """Returns the version, once it has its verdict."""
        data, ids = base64.b64encode(source.encode()).decode(), {"tournament_id": self.id}
        piece = author.call("SubmissionService/PutPiece", data=data, **ids)["digest"]
        files = [{"path": "bot.sh", "pieces": [piece]}]
        made = author.call("SubmissionService/Submit", files=files, run=RUN, **ids)
        return self.verdict(author, made["version"]["number"])

    def verdict(self, author, number):
        def judged():
            request = {"tournament_id": self.id, "number": number, "wait": True}
            version = author.call("SubmissionService/GetVersion", **request)["version"]
            return version["status"] != "VERSION_STATUS_PENDING" and version

        return wait_until(judged)

    def play_until_crashed(self, author):
        """A league then pauses, since it would go on for hundreds of matches."""
        request = {"tournament_id": self.id, "player": author.name}
        wait_until(
            lambda: "crashed" in str(author.call("TournamentService/GetProgress", **request))
        )
        self.tell("Pause")
