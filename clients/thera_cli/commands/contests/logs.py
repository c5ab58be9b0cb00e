"""`thera logs`."""

import json

from thera_cli.commands import flags
from thera_cli.login import Login
from thera_cli.match_access import read_match_access
from thera_cli.terminal import submissions
from thera_system.text import tell


@flags.as_player
def logs(login: Login, match: flags.MatchId, as_json: flags.Json = False) -> None:
    """Show what your handed-in bot printed and noted in a match that is over.

    The organiser sees every bot's.
    """
    match_id = read_match_access(match).match_id
    outputs = login.run(lambda client: client.get_output(match_id))
    if not outputs:
        tell("There is no output: nothing was printed or noted, or it is no longer kept.")
    elif as_json:
        print("\n".join(json.dumps(submissions.output_to_json(each)) for each in outputs))
    else:
        print("\n\n".join("\n".join(submissions.output_lines(each)) for each in outputs))
