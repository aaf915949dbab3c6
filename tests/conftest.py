import re

import pytest
from harness import DEVICE, execute, mdrun_command


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and DEVICE != "gpu":
        pytest.skip("needs a GPU: run `make test-gpu` on a machine that has one")


@pytest.fixture
def mdrun(tmp_path):
    """Runs script text in tmp_path. It must succeed or, given `error`, fail with one ERROR line that matches."""

    def run(script, *options, error=None, **how):
        (tmp_path / "test.in").write_bytes(script.encode())
        done = execute([*mdrun_command(**how), *options, "-in", "test.in"], tmp_path)
        if error is None:
            assert done.status == 0, done.out[-2000:] + done.err
        else:
            assert done.status == 1, done.out[-2000:] + done.err
            assert len(done.errors) == 1 and re.search(error, done.errors[0]), done.errors
        return done

    return run
