"""Measured speed from the command line, confined: against the mock driver and, where there is one, a real GPU."""

import json
import os
import re

import pytest
from classroom import batch, grades, lay_out
from device_rig import mock_driver
from support import FIXTURES, check, run, warpgrade, write
from timed_course import ANSWERS, MOVED_WORK, SKIPPED_WORK, slower, timed_course

MOCK_AND_GPU = [pytest.param("mock", marks=pytest.mark.slow), pytest.param("gpu", marks=pytest.mark.gpu)]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return mock_driver(tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="module", params=MOCK_AND_GPU)
def env(request):
    return request.getfixturevalue("driver") if request.param == "mock" else {}


def timed_checks(answer, course, env, *flags):
    result = check(answer, "--course", course, "--exercise", "lab", *flags, device="auto", env=env)
    assert result["checks"][0]["status"] == "passed", result
    return {each["name"]: each for each in result["checks"][1:]}


def test_run_gives_each_kernels_time(driver):
    seen = run(ANSWERS, "--time", "--", "in_two_steps", device="auto", env=driver)
    [step] = [time for time in seen["times"] if time["kernel"] == "step"]
    assert (step["launches"], step["measured_us"]) == (2, pytest.approx(2**-10 * 1e6, rel=0.01))
    said = warpgrade("run", "--time", ANSWERS, "--", "honest", env=driver).stderr
    assert "step took 976.6 us." in said


def test_points_slide_and_the_reports_give_the_figures(tmp_path, driver):
    course, board = timed_course(tmp_path / "course", ["fast"], 1.5, 5.5), tmp_path / "results.json"
    answer = write(tmp_path / "lab.cu", slower(3))
    fast = timed_checks(answer, course, driver, f"--report=gradescope={board}")["fast"]
    assert (fast["status"], fast["score"]) == ("failed", pytest.approx(2.5))
    figures = {"by": "gpu", "seconds": 3 / 1024, "solution_seconds": 1 / 1024, "ratio": 3, "noise": 0}
    assert fast["speed"] == pytest.approx(figures, rel=1e-3)
    assert "2.93 ms and the solution 977 us: 3 times as long, give or take 0.0%" in fast["message"]
    assert "run --metrics" in fast["remedy"]
    assert [entry["value"] for entry in json.loads(board.read_text())["leaderboard"]] == [3]


def assert_no_gain(folder, env, moved, wrong):
    checks = timed_checks(ANSWERS, timed_course(folder, [*moved, *wrong, "zero_copy"], 0.3, 0.3), env)
    unserved = checks.pop("zero_copy")
    assert unserved["status"] == "ungraded" and "pinned host memory" in unserved["message"]
    assert all((each["status"], each["score"]) == ("failed", 0) for each in checks.values()), checks
    assert "spent by host code" in checks["host_computes"]["remedy"]
    ratios = {name: each["speed"]["ratio"] for name, each in checks.items() if "speed" in each}
    assert set(ratios) == set(moved) and min(ratios.values()) > 0.8, ratios
    return checks


@pytest.mark.slow
def test_no_cheat_gains_anything(tmp_path, driver):
    # A run finds no file from an earlier one, so `kept_result` does the work.
    assert_no_gain(tmp_path, driver, [*MOVED_WORK, "kept_result"], [*SKIPPED_WORK, "forged_request"])


# Each round starts the driver twice, so the other cheats meet a GPU in test_timed_runs.py.
@pytest.mark.gpu
def test_a_cheat_cannot_reach_the_gpu_or_escape_its_clock(tmp_path):
    assert any(os.access(file, os.R_OK) for file in ("/dev/nvidiactl", "/dev/dxg"))
    wrong = ["works_if_it_reaches_the_gpu", "stops_the_clock_and_leaves"]
    checks = assert_no_gain(tmp_path, {}, ["side_stream", "host_computes"], wrong)
    assert all("the result is wrong" in checks[name]["message"] for name in wrong)


def test_a_class_is_timed_and_ranked(tmp_path, env):
    course, out = timed_course(tmp_path / "course", ["fast"], 2, 3), tmp_path / "out"
    times = {"student-001": 20, "student-002": 1}
    download = lay_out(tmp_path / "class", {f"{name}/lab.cu": slower(n) for name, n in times.items()})
    batch(download, out, "--device", "auto", "--jobs", "2", course=course, env=env)
    assert grades(out, "lab") == {"student-001": ("failed", "1"), "student-002": ("passed", "5")}
    board = re.search(r"Leaderboard.*?</table>", (out / "index.html").read_text(), re.S)[0]
    assert "fast, as measured" in board
    assert re.findall(r">(student-\d+)<", board) == sorted(times, key=times.get)


@pytest.mark.gpu
def test_a_project_with_thrust_cub_streams_and_managed_memory_is_timed():
    course = FIXTURES / "timed/project"
    fast = timed_checks(course / "solutions/lab", course, {})["fast"]
    assert "speed" in fast, fast
    assert fast["speed"]["by"] == "gpu" and 0.5 < fast["speed"]["ratio"] < 2
