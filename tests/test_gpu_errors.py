"""What a real GPU says when it is absent or too small."""

import pytest

pytestmark = pytest.mark.gpu

CRYSTAL = """
lattice fcc 0.8442
region box block 0 {cells} 0 {cells} 0 {cells}
create_box 1 box
create_atoms 1 box
mass 1 1.0
pair_style lj/cut {cutoff}
pair_coeff * * 1.0 1.0
run 0
"""


def test_a_hidden_gpu_means_the_cpu_unless_one_was_asked_for(mdrun, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    script = CRYSTAL.format(cells=3, cutoff=2.5)
    assert "no CUDA device is visible" in mdrun(script, device="auto").out
    mdrun(script, device="gpu", error="no CUDA device is visible")


def test_lists_that_exceed_the_memory_of_any_card(mdrun):
    """Four million atoms with 8,300 neighbours each need 270 GB in the general list."""
    message = r"allocating device memory on rank 0, GPU 0 \(gpu/\S+:\d+\).*\d+ bytes asked, \d+ of \d+ free.*fewer"
    mdrun(CRYSTAL.format(cells=100, cutoff=13), error=message)
