"""Runs the build of mdrun that has tests/mock_gpu.c in place of CUDA."""

import pytest
from harness import BINARY, MPIRUN, execute

MOCK = BINARY.parent / "tests" / "mock_gpu"


def run_on_mock(folder, visible, *options):
    """`visible` has, for each rank, the digits of the cards that it sees."""
    if not MOCK.exists():
        pytest.skip("`make test` builds the mock GPU")
    ranks = [[":", "-np", 1, "env", f"MOCK_GPUS={cards}", MOCK, *options] for cards in visible]
    return execute([*MPIRUN, *sum(ranks, [])[1:]], folder)
