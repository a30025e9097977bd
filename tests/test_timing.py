"""Timed runs from the command line, against the mock driver."""

import subprocess

import pytest
from device_rig import NVCC
from support import FIXTURES, run, warpgrade

ANSWERS = FIXTURES / "timed/answers.cu"


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    folder = tmp_path_factory.mktemp("driver")
    headers = next(NVCC.parent.parent.glob("**/include/cuda.h")).parent
    command = ["cc", "-O3", "-shared", "-fPIC", "-I", headers, FIXTURES / "timed/mock_driver.c"]
    subprocess.run([*command, "-o", folder / "libcuda.so.1"], check=True)
    return {"LD_LIBRARY_PATH": folder}


def test_run_gives_each_kernels_time(driver):
    seen = run(ANSWERS, "--time", "--", "in_two_steps", device="auto", env=driver)
    [step] = [time for time in seen["times"] if time["kernel"] == "step"]
    assert (step["launches"], step["measured_us"]) == (2, pytest.approx(2**-10 * 1e6, rel=0.01))
    said = warpgrade("run", "--time", ANSWERS, "--", "honest", env=driver).stderr
    assert "step took 976.6 us." in said
