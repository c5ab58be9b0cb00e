"""A policy that was trained with the release sees the same today."""

import json
from pathlib import Path

from tests.released import episodes


def test_observations_masks_and_rewards_are_the_releases():
    assert episodes.digests() == json.loads(
        Path(episodes.__file__).with_suffix(".json").read_text()
    )
