"""Fit the search's weights on its own play: `python -m thera_bots.santorini_search.fit --help`.

In each round the engine plays itself, with a few random moves, until it has `--positions`
positions. Each is labelled with a chance of winning, by TD(lambda) from the search's scores and the
match's result. The network and the move ordering are then trained on `--draws` samples from the
last `--window` positions. The first rounds have few positions to learn from, so they may be weaker
than the weights that they started from.

To install a result, copy the folder's last file, such as `top-only-0010.npz`, over the engine's
`top-only.npz`. Leave out `--start` after any change to `features`, to `ordering`, to `WIDTH` in
`lanes`, or to the inputs in `multi_network`: the old weights no longer fit.

The weights for two sides began as random ones. Each set was last trained on about 9 million
positions of its own dome rule, at 640 nodes a move. Their error on unseen positions is about 6%
above that on the training set. A round with `--positions 800000 --nodes 640 --window 12000000
--draws 25000000` takes under four minutes.

With `--multiplayer`, `--nodes` counts simulations, and the matches mix both seat counts and both
dome rules. Three sides in ten only climb, so that the network does not count on good play.
"""

import argparse
import time
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from thera_bots.santorini_search import multi_network
from thera_bots.santorini_search import network as weights
from thera_bots.santorini_search.board import BOARD
from thera_bots.santorini_search.fit import descent, networks, selfplay


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"The value must be a whole number above 0, not {text!r}.")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m thera_bots.santorini_search.fit",
        description="Play and train in rounds. FOLDER gets each round's positions and weights, "
        "and a second run goes on from the last round in it.",
    )
    add = parser.add_argument
    add("folder", type=Path, metavar="FOLDER")
    which = parser.add_mutually_exclusive_group().add_argument
    which("--domes", choices=("any-level", "top-only"), help="for two sides (default any-level)")
    which("--multiplayer", action="store_true", help="for three or four sides, and both dome rules")
    add("--start", type=Path, help="weights for the first round, in place of random ones")
    for flag, default, meaning in (
        ("--rounds", 10, "rounds to add"),
        ("--positions", 200_000, "positions to play in a round"),
        ("--nodes", 320, "nodes to search for a move"),
        ("--window", 2_000_000, "how many of the latest positions to train on"),
        ("--draws", 4_000_000, "samples to draw in a round's training"),
    ):
        add(flag, type=_positive, default=default, help=f"{meaning} (default {default:,})")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(arguments)
    rng = np.random.default_rng()
    name = "multiplayer" if args.multiplayer else args.domes or "any-level"
    untrained = networks.untrained_for_many if args.multiplayer else networks.untrained_for_two
    gradient = networks.gradient_for_many() if args.multiplayer else networks.gradient_for_two()
    fields = multi_network.WEIGHTS if args.multiplayer else weights.WEIGHTS
    done = sorted(args.folder.glob(f"{name}-[0-9][0-9][0-9][0-9].npz"))
    start = done[-1] if done else args.start
    try:
        args.folder.mkdir(parents=True, exist_ok=True)
        network = weights.read(start, fields) if start else untrained(rng)
        played = [np.load(path.with_suffix(".npy")) for path in done]
    except OSError as error:
        parser.error(f"A file or folder cannot be used ({error}). Check FOLDER and --start.")
    except (ValueError, KeyError, EOFError, TypeError, BadZipFile):
        parser.error(
            f"The weights in {start}, or the positions beside them, are not in this script's "
            "format. Use files that it wrote, or start again in an empty folder."
        )

    for number in range(len(done) + 1, len(done) + args.rounds + 1):
        began = time.process_time()
        if args.multiplayer:
            fresh = selfplay.many_sides(network, args.positions, args.nodes, rng)
        else:
            low_domes = BOARD if name == "any-level" else 0
            fresh = selfplay.two_sides(network, args.positions, args.nodes, rng, low_domes)
        path = args.folder / f"{name}-{number:04}.npz"
        np.save(path.with_suffix(".npy"), fresh)
        unseen_error = descent.error(network, gradient, fresh)
        played = [np.concatenate([*played, fresh])[-args.window :]]
        descent.fit_evaluation(network, gradient, played[0], args.draws, rng)
        likelihood = descent.fit_ordering(network, played[0][-3 * len(fresh) :], rng)
        weights.write(network, path)
        print(
            f"{path}: error {unseen_error:.4f} on the new positions before training, "
            f"{descent.error(network, gradient, fresh):.4f} after; "
            f"moves guessed 1 in {np.exp(-likelihood):.1f}; {time.process_time() - began:.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    main()
