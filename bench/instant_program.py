"""A `stdio:` bot that plays as those of `instant_bots.py` do."""

import json
import sys

for line in sys.stdin:
    turn = json.loads(line)
    legal = turn["legal"]
    print(legal[turn["version"] * 7919 % len(legal)], flush=True)
