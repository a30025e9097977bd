"""The `speed` check on the CPU device: the estimate, its report, and a rubric that wants a GPU."""

import json
import re
import subprocess
import sys

import pytest
from support import ROOT, check, environment, warpgrade, write

HARNESS = """#include <stdlib.h>
#include <warpgrade.h>
int main(int, char **arguments) {
    int n = atoi(arguments[1]), *data;
    cudaMalloc(&data, n * 4);
    warpgrade_input(data, n, 1, 1000);
    solve(data, n);
    warpgrade_result("data", data, n);
}
"""

SOLVE = """__global__ void twice(int *data, int n) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        data[i] *= 2;
}
void solve(int *data, int n) { BODY }
"""

RUBRIC = """
run: {harness: harness.cu}
checks:
  - {name: right, run: {args: 100}, buffer: {result: data, type: int}}
  - {name: fast, points: 4, needs: right, run: {args: 200000}, speed: {full: 1.5, zero: 1000, by: BY}}
"""

FAST = "twice<<<(n + 255) / 256, 256>>>(data, n);"
ON_HOST = """int *copy = new int[n];
    cudaMemcpy(copy, data, n * 4, cudaMemcpyDeviceToHost);
    for (int i = 0; i < n; i++) copy[i] *= 2;
    cudaMemcpy(data, copy, n * 4, cudaMemcpyHostToDevice);"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speed") / "course"
    write(folder / "rubrics/harness.cu", HARNESS)
    for by in ("estimate", "gpu"):
        write(folder / f"rubrics/{by}.yaml", RUBRIC.replace("BY", by))
        write(folder / f"solutions/{by}.cu", SOLVE.replace("BODY", FAST))
        write(folder / f"exercises/{by}.cu", SOLVE.replace("BODY", ""))
    return folder


def answer(folder, body, name="estimate"):
    return write(folder / f"{name}.cu", SOLVE.replace("BODY", body))


def test_the_solution_earns_all_and_enters_the_leaderboard(tmp_path, course):
    board = tmp_path / "results.json"
    fast = check(answer(tmp_path, FAST), "--course", course, f"--report=gradescope={board}")["checks"][1]
    assert (fast["status"], fast["speed"]["ratio"], fast["speed"]["by"]) == ("passed", 1, "estimate")
    assert "estimated" in fast["message"]
    assert [(entry["value"], entry["order"]) for entry in json.loads(board.read_text())["leaderboard"]] == [
        (1, "asc")
    ]


def test_a_slow_answer_earns_part_and_the_same_from_a_handout(tmp_path, course):
    slow = answer(tmp_path, "twice<<<1, 128>>>(data, n);")
    fast = check(slow, "--course", course)["checks"][1]
    assert fast["status"] == "failed"
    assert fast["score"] == pytest.approx(4 * (1000 - fast["speed"]["ratio"]) / 998.5, abs=0.001)
    assert 0 < fast["score"] < 4
    assert "blocks" in fast["remedy"]
    assert warpgrade("export", "student", "--course", course, tmp_path / "handout").returncode == 0
    assert check(slow, "--course", tmp_path / "handout")["checks"][1]["score"] == fast["score"]


@pytest.mark.parametrize(
    ("large", "words"),
    [("", "the result is wrong"), (ON_HOST, "does not come from the GPU")],
    ids=["skipped", "host"],
)
def test_less_work_at_the_timed_size_earns_nothing(tmp_path, course, large, words):
    body = f"if (n < 1000) {{ {FAST} }} else {{ twice<<<1, 1>>>(data, 0); {large} }}"
    right, fast = check(answer(tmp_path, body), "--course", course)["checks"]
    assert (right["status"], fast["score"]) == ("passed", 0)
    assert words in fast["message"]
    assert "speed" not in fast


def test_without_a_gpu_measured_speed_is_ungraded_and_shows_the_estimate(tmp_path, course):
    result = check(answer(tmp_path, "twice<<<1, 128>>>(data, n);", "gpu"), "--course", course)
    assert (result["status"], result["checks"][1]["score"]) == ("ungraded", 0)
    assert "As a guide only: Its kernels take an estimated" in result["checks"][1]["message"]
    assert "more blocks" in result["checks"][1]["message"]


def test_work_in_a_library_is_not_estimated_as_free(tmp_path):
    rubric = write(tmp_path / "lab.yaml", "build: {libs: [curand]}\n" + RUBRIC.replace("BY", "estimate"))
    write(tmp_path / "harness.cu", HARNESS)
    write(tmp_path / "solutions/lab.cu", SOLVE.replace("BODY", FAST))
    draw = """curandGenerator_t made; unsigned *drawn; cudaMalloc(&drawn, 64);
        curandCreateGenerator(&made, CURAND_RNG_PSEUDO_DEFAULT); curandGenerate(made, drawn, 16);"""
    lab = write(tmp_path / "lab.cu", "#include <curand.h>\n" + SOLVE.replace("BODY", draw + FAST))
    right, fast = check(lab, "--rubric", rubric)["checks"]
    assert (right["status"], fast["status"]) == ("passed", "ungraded")
    assert "cannot be estimated" in fast["message"]


@pytest.mark.slow
def test_the_estimate_is_near_an_h100s_recorded_times():
    command = [sys.executable, ROOT / "bench/estimate.py", ROOT / "bench/estimate/applications.cu"]
    said = subprocess.check_output(command, env=environment(), text=True)
    error, near, kernels, ordered, pairs = map(
        int, re.search(r"(\d+)%, (\d+) of (\d+) .*, (\d+) of (\d+)", said).groups()
    )
    assert error <= 15 and near == kernels and ordered >= 0.95 * pairs, said
