"""Thera's releases, for tests of old beside new."""

import os

from bench import release
from bench.release import FIRST_RELEASE, RELEASE, source_of
from tests.rig.machine import skip_unless_in_ci

__all__ = ["FIRST_RELEASE", "RELEASE", "install_release", "on_one_path", "source_of"]


def install_release(folder, commit=RELEASE):
    """Installs its wheel. Returns the variables that make `thera` the released command."""
    try:
        return release.install_release(folder, commit)
    except release.NoRelease as error:
        return skip_unless_in_ci(str(error))


def on_one_path(*environments):
    """The variables of a process that imports from all of these, such as a release and games."""
    return {"PYTHONPATH": os.pathsep.join(each["PYTHONPATH"] for each in environments)}
