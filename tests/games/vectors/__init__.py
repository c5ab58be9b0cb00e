"""Records with known answers.

`santorini`, `akrotiri` and `santorini-reported` have an `expect` field, from a separate plain
implementation of the rules. `santorini-outside` has the counts of JPricey/santorini-ai's move
generator: `perft` for depths 1 to 3, and `wins`.
"""

import gzip
import json
from pathlib import Path

ANSWERED = ("santorini", "akrotiri", "santorini-reported")


def read(name):
    return gzip.decompress(Path(__file__).with_name(f"{name}.jsonl.gz").read_bytes())


def load(name):
    return [json.loads(line) for line in read(name).splitlines()]
