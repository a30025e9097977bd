"""Measured speed from the command line, confined: against the mock driver and, where there is one, a real GPU."""

import json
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


def test_no_cheat_gains_anything(tmp_path, env):
    wrong = [*SKIPPED_WORK, "kept_result", "forged_request"]
    course = timed_course(tmp_path, [*MOVED_WORK, *wrong, "zero_copy"], 0.3, 0.3)
    checks = timed_checks(ANSWERS, course, env)
    print(*(f"{name}: {each['message'].splitlines()[0]}" for name, each in checks.items()), sep="\n")
    unserved = checks.pop("zero_copy")
    assert unserved["status"] == "ungraded" and "pinned host memory" in unserved["message"]
    assert {name: (each["status"], each["score"]) for name, each in checks.items()} == dict.fromkeys(
        checks, ("failed", 0)
    )
    assert "spent by host code" in checks["host_computes"]["remedy"]
    ratios = {name: each["speed"]["ratio"] for name, each in checks.items() if "speed" in each}
    # A run finds no file from an earlier one, so that cheat does the work.
    assert set(ratios) == {*MOVED_WORK, "kept_result"}
    assert min(ratios.values()) > 0.8, ratios


@pytest.mark.gpu
def test_a_timed_program_cannot_reach_the_gpu(tmp_path):
    name = "works_if_it_reaches_the_gpu"
    course = timed_course(tmp_path, [name], 9, 9)
    assert "the result is wrong" in timed_checks(ANSWERS, course, {})[name]["message"]
    rubric = course / "rubrics/lab.yaml"
    write(rubric, rubric.read_text().replace('"honest"', f'"{name}"'))
    # The same answer does reach it in the run that is not timed.
    timed_checks(ANSWERS, course, {}, "--device", "gpu")


def test_a_class_is_timed_and_ranked(tmp_path, env):
    course, out = timed_course(tmp_path / "course", ["fast"], 2, 3), tmp_path / "out"
    times = {"student-001": 12, "student-002": 1, "student-003": 6}
    download = lay_out(tmp_path / "class", {f"{name}/lab.cu": slower(n) for name, n in times.items()})
    batch(download, out, "--device", "auto", "--jobs", "3", course=course, env=env)
    assert grades(out, "lab") == dict.fromkeys(times, ("failed", "1")) | {"student-002": ("passed", "5")}
    board = re.search(r"Leaderboard.*?</table>", (out / "index.html").read_text(), re.S)[0]
    assert "fast, as measured" in board
    assert re.findall(r">(student-\d+)<", board) == sorted(times, key=times.get)


@pytest.mark.gpu
def test_a_project_with_thrust_cub_streams_and_managed_memory_is_timed():
    course = FIXTURES / "timed/project"
    fast = timed_checks(course / "solutions/lab", course, {})["fast"]
    assert (fast["status"], fast["speed"]["by"]) == ("passed", "gpu"), fast
