import functools
import subprocess
import sys

import pytest

from tests.rig.release import install_release

pytest.register_assert_rewrite("tests.released.format1.mistakes.checks")


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """`released(commit)` gives the variables that make `thera` that commit's command."""

    @functools.cache
    def install(commit):
        env = install_release(tmp_path_factory.mktemp("release"), commit)
        # Today's code has another format, so it cannot be standing in for the release.
        probe = "from thera_server.store.keys import FORMAT; assert FORMAT == 1"
        subprocess.run([sys.executable, "-c", probe], env=env, check=True)
        return env

    return install
