"""The released Thera, for tests of old beside new."""

from bench import release
from tests.rig.machine import skip_unless_in_ci


def install_release(folder):
    """Installs its wheel. Returns the variables that make `thera` the released command."""
    try:
        return release.install_release(folder)
    except release.NoRelease as error:
        return skip_unless_in_ci(str(error))
