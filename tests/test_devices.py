"""The choice and the description of GPUs."""

import json
import re

import pytest
from harness import BINARY, ROOT, execute
from mock_gpu import run_on_mock

MELT = [ROOT / "inputs" / "in.lj", *"-var x 0.2 -var y 0.2 -var z 0.2 -var steps 20".split()]


@pytest.fixture
def no_mps(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_MPS_PIPE_DIRECTORY", str(tmp_path))


def users(run):
    """The ranks on each card, by the last digit of its UUID."""
    return dict(re.findall(r"GPU-0{8}-0000-0000-0000-0{11}(\d): (.*)", run.out))


def test_devices_lists_every_card(tmp_path, no_mps):
    run = run_on_mock(tmp_path, ["019", "019"], "--devices")
    assert users(run) == {"0": "rank 0", "1": "rank 1", "9": "no rank"}
    assert run.out.count("Mock H100, compute capability 9.0, 132 SMs at 1980 MHz, 80.0 GiB") == 1
    assert "cores: FP32 16896, FP64 8448, tensor 528" in run.out
    assert "peak: FP32 66.91 TFLOP/s, FP64 33.45 TFLOP/s, theoretical bandwidth 3352 GB/s" in run.out
    assert "cores: FP32 unknown, FP64 unknown, tensor unknown" in run.out
    assert "MPS" not in run.out
    assert not (tmp_path / "log.lammps").exists()


def test_the_bandwidth_of_a_tegra_is_unknown(tmp_path):
    assert "theoretical bandwidth unknown" in run_on_mock(tmp_path, ["4"], "--devices").out


def test_cards_are_told_apart_by_uuid(tmp_path, no_mps):
    run = run_on_mock(tmp_path, ["3", "5", "3"], *MELT, "--report", "report.json")
    assert users(run) == {"3": "ranks 0 2", "5": "rank 1"}
    assert "start MPS" in run.log
    report = json.loads((tmp_path / "report.json").read_text())
    assert [(gpu["ranks"], gpu["fp32_cores"]) for gpu in report["gpus"]] == [([0, 2], 16896), ([1], 16896)]
    step = report["runs"][0]["kernels"]["step"]
    assert step["share_of_peak"] == pytest.approx(step["bytes_per_second"] / 3352.32e9)


def test_no_hint_under_mps(tmp_path, no_mps):
    (tmp_path / "control").touch()
    run = run_on_mock(tmp_path, ["0", "0"], "--devices")
    assert users(run) == {"0": "ranks 0 1"}
    assert "MPS" not in run.out


def test_without_a_gpu(tmp_path):
    assert run_on_mock(tmp_path, [""], "--devices").out == "No GPU: no device is visible\n"
    assert run_on_mock(tmp_path, [""], *MELT).out.count("Running on the CPU: no device is visible") == 1


def test_all_ranks_or_none_have_a_gpu(tmp_path):
    run = run_on_mock(tmp_path, ["0", ""], *MELT)
    assert run.status == 1
    assert len(run.errors) == 1 and "Rank 1 has no GPU" in run.errors[0]


@pytest.mark.gpu
def test_a_real_card_is_described_as_by_nvidia_smi(tmp_path):
    run = execute([BINARY, "--devices"], tmp_path)
    listed = execute(["nvidia-smi", "--query-gpu=uuid,name", "--format=csv,noheader"], tmp_path).out
    name, uuid = re.search(r"GPU: (.*?), compute.*?(GPU-[-0-9a-f]+)", run.out, re.DOTALL).groups()
    assert f"{uuid}, {name}" in listed
