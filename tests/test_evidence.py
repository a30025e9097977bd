"""Rubrics that ask whether the GPU did the work, and whose a finding is."""

import pytest
from support import check, warpgrade, write

ADD = """#include <assert.h>
#include <stdio.h>
__global__ void add(const int *a, int *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) KERNEL;
}
int main() {
    int n = 100, *a, *c;
    cudaMallocManaged(&a, n * 4);
    cudaMallocManaged(&c, n * 4);
    for (int i = 0; i < n; i++) a[i] = DATA, c[i] = START;
    add<<<LAUNCH>>>(a, c, n);
    cudaDeviceSynchronize();
    printf("%d\\n", c[9]);
    assert(c[9] == 2 * (9 % 50));
}
"""

RUBRIC = """
checks:
  - {name: plain, buffer: {kernel: add, arg: c, type: int}}
  - {name: input, buffer: {kernel: add, arg: a, type: int, count: 50}}
  - name: secret
    run: {inputs: {kernel: add, arg: a, type: int, min: -9, max: 9}}
    buffer: {kernel: add, arg: c, type: int}
  - {name: printed, on_device: true, output: {lines: [18]}}
"""


def program(kernel="c[i] = 2 * a[i]", data="i", start="0", launch="4, 32"):
    return (
        ADD.replace("KERNEL", kernel).replace("DATA", data).replace("START", start).replace("LAUNCH", launch)
    )


def failures(result):
    return {item["name"]: item["message"] for item in result["checks"] if item["status"] != "passed"}


@pytest.fixture(scope="module", params=["course", "handout"])
def course(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evidence")
    write(folder / "course/rubrics/lab.yaml", RUBRIC)
    write(folder / "course/solutions/lab.cu", program())
    write(folder / "course/exercises/lab.cu", program(kernel=""))
    if request.param == "handout":
        done = warpgrade("export", "student", "--course", "course", "handout", cwd=folder)
        assert done.returncode == 0, done.stderr
    return folder / request.param


def test_the_solution_passes(tmp_path, course):
    assert check(write(tmp_path / "lab.cu", program()), "--course", course)["status"] == "passed"


def test_own_data_and_launch_pass_on_secret_inputs(tmp_path, course):
    answer = write(tmp_path / "lab.cu", program(data="i % 50", launch="1, 128"))
    failed = failures(check(answer, "--course", course))
    assert list(failed) == ["plain"]
    assert ("other values in a than the solution" in failed["plain"]) == (course.name == "course")


def test_work_on_the_host_fails(tmp_path, course):
    failed = failures(
        check(write(tmp_path / "lab.cu", program(kernel="", start="2 * i")), "--course", course)
    )
    assert list(failed) == ["plain", "secret", "printed"]
    assert "does not come from the GPU" in failed["plain"]
    assert "does not come from the GPU" in failed["printed"]


HARNESS = """#include <warpgrade.h>
int main() {
    int *data;
    cudaMalloc(&data, 64 * 4);
    warpgrade_input(data, 64, 1, 1000);
    solve(data, 64);
    warpgrade_result("data", data, 64);
    warpgrade_printf("done\\n");
}
"""

SOLVE = """#include <stdio.h>
__global__ void NAME(int *data) { data[threadIdx.x] *= 2; }
void solve(int *data, int n) { NAME<<<1, THREADS>>>(data); printf("hi"); }
"""


def test_a_harness_names_its_arrays_and_keeps_its_lines(tmp_path):
    write(tmp_path / "harness.cu", HARNESS)
    write(tmp_path / "solution.cu", SOLVE.replace("NAME", "twice").replace("THREADS", "n"))
    rubric = write(
        tmp_path / "lab.yaml",
        """
run: {harness: harness.cu}
checks:
  - {name: result, buffer: {result: data, type: int}}
  - {name: lines, output: {from: harness, lines: done}}
""",
    )
    right = write(tmp_path / "right.cu", SOLVE.replace("NAME", "mine").replace("THREADS", "n"))
    assert check(right, "--rubric", rubric)["status"] == "passed"
    wrong = write(tmp_path / "wrong.cu", SOLVE.replace("NAME", "mine").replace("THREADS", "32"))
    first, second = (failures(check(wrong, "--rubric", rubric, "--seed", seed)) for seed in (1, 2))
    assert list(first) == ["result"]
    assert "In the array data, 32 of 64 values are wrong" in first["result"]
    assert first != second


def test_a_result_that_rests_on_the_order_of_blocks_fails_in_another(tmp_path):
    answer = write(tmp_path / "lab.cu", program(kernel="c[9] = i < 96 ? 0 : 18"))
    rubric = "checks: [{name: a, partial: true, matrix: {schedule: [forward, reversed]}, exit: 0}]"
    result = check(answer, "--rubric", write(tmp_path / "lab.yaml", rubric))
    assert result["score"] == 0.5
    assert "schedule = reversed" in result["checks"][0]["message"]


def test_clean_needs_a_launch_in_only_one_row(tmp_path):
    text = "__global__ void k(int *p) { p[blockDim.x - 2] = 1; }\n"
    text += "int main(int n, char **) { int *p; cudaMalloc(&p, 4); if (n > 1) k<<<1, n>>>(p); cudaFree(p); }"
    rows = {"one": "{args: []}, {args: a}", "none": "{args: []}", "overrun": "{args: []}, {args: a b}"}
    checks = "".join(f"  - {{name: {name}, clean: true, matrix: [{each}]}}\n" for name, each in rows.items())
    rubric = write(tmp_path / "lab.yaml", f"checks:\n{checks}")
    failed = failures(check(write(tmp_path / "lab.cu", text), "--rubric", rubric))
    assert list(failed) == ["none", "overrun"]
    assert "never launched" in failed["none"] and "element 1" in failed["overrun"]


def test_a_harness_row_that_is_right_without_a_launch_passes_beside_one_that_launches(tmp_path):
    text = (
        "__global__ void k() {}\nint f(int n) { if (n > LEAST) k<<<1, 1>>>(); return n > 1 ? n : FIRST; }\n"
    )
    harness = '#include <stdio.h>\nint main(int n, char **) { printf("%d\\n", f(n)); }\n'
    write(tmp_path / "harness/lab.cu", harness)
    rubric = """run: {harness: lab.cu}
checks:
  - {name: both, matrix: [{args: [], n: 1}, {args: a, n: 2}], output: {line: "{n}"}}
  - {name: trivial, output: {lines: [1]}}
"""

    def failed(least, first):
        answer = write(tmp_path / "answer/lab.cu", text.replace("LEAST", least).replace("FIRST", first))
        return list(failures(check(answer, "--rubric", write(tmp_path / "lab.yaml", rubric))))

    assert failed("1", "1") == ["trivial"]
    assert failed("1", "0") == failed("2", "1") == ["both", "trivial"]
    rubric = rubric.replace("name: both,", "name: both, partial: true,")
    answer = write(tmp_path / "answer/lab.cu", text.replace("LEAST", "2").replace("FIRST", "0"))
    assert check(answer, "--rubric", write(tmp_path / "lab.yaml", rubric))["score"] == 0


FILL = """__global__ void fill(int *p, int n) { KERNEL; }
void make(int *p, int n) {
    int last = 1000 * (n - 1);
    if (LAUNCHES) fill<<<1, 1>>>(p, n);
    if (n <= ON_HOST) cudaMemcpy(p, &last, sizeof last, cudaMemcpyHostToDevice);
}
"""
FILL_HARNESS = """#include <stdlib.h>
#include <warpgrade.h>
int main(int, char **argv) {
    int *p;
    cudaMalloc(&p, sizeof(int));
    make(p, atoi(argv[1]));
    warpgrade_result("p", p, 1);
}
"""


@pytest.mark.parametrize(
    ("launches", "on_host", "message"),
    [
        ("n > 1", 1, None),
        ("n > 2", 2, None),
        ("n > 1", 0, "never launched"),
        ("n > 0", 3, "come from the GPU"),
        ("n > 2", 3, "come from the GPU"),
        ("n < 2", 3, "come from the GPU"),
    ],
)
def test_a_trivial_size_needs_no_kernel_and_vouches_for_no_other(tmp_path, launches, on_host, message):
    def source(launches, on_host):
        text = FILL.replace("KERNEL", "*p = 1000 * (n - 1)" if on_host < 3 else "")
        return text.replace("LAUNCHES", launches).replace("ON_HOST", str(on_host))

    write(tmp_path / "solutions/lab.cu", source("true", 0))
    write(tmp_path / "rubrics/harness/lab.cu", FILL_HARNESS)
    rubric = "run: {harness: lab.cu}\nchecks:\n"
    rubric += "  - {name: p, matrix: {args: [1, 2, 3]}, buffer: {result: p, type: int}}\n"
    write(tmp_path / "rubrics/lab.yaml", rubric)
    failed = failures(check(write(tmp_path / "lab.cu", source(launches, on_host)), "--course", tmp_path))
    assert message in failed["p"] if message else failed == {}


GIVEN = """__device__ void sum(int *s, int t) { if (t < 32) s[t] += s[t + 1]; }
__device__ void put(int *s, int at) { s[at] = 1; }
"""

USER = """#include "given.cuh"
__global__ void k(int *out) {
    __shared__ int s[64];
    put(s, threadIdx.x + OFFSET);
    __syncthreads();
    sum(s, threadIdx.x);
    __syncthreads();
    out[threadIdx.x] = s[threadIdx.x];
}
int main() { int *out; cudaMalloc(&out, 256); k<<<1, 64>>>(out); cudaFree(out); }
"""


def test_a_finding_in_a_provided_file_costs_only_if_the_student_caused_it(tmp_path):
    write(tmp_path / "given.cuh", GIVEN)
    write(tmp_path / "solution.cu", USER.replace("OFFSET", "0"))
    rubric = write(tmp_path / "lab.yaml", "build: {provided: given.cuh}\nchecks: [{name: a, clean: true}]")
    result = check(write(tmp_path / "in/right.cu", USER.replace("OFFSET", "0")), "--rubric", rubric)
    assert result["status"] == "passed"
    assert [(item["kind"], item["advice"]) for item in result["findings"]] == [("shared-race", True)]
    assert "given.cuh, which is the instructor's file" in result["findings"][0]["remedy"]
    result = check(write(tmp_path / "in/wrong.cu", USER.replace("OFFSET", "1")), "--rubric", rubric)
    assert result["status"] == "failed"


def test_a_project_whose_solution_does_not_build_is_ungraded(tmp_path):
    write(tmp_path / "solution.cu", "int main() {}")
    text = "build: {command: exit 1, program: lab}\nchecks: [{name: a, exit: 0}]"
    answer = write(tmp_path / "in/lab.cu", "int main() {}")
    assert check(answer, "--rubric", write(tmp_path / "lab.yaml", text))["status"] == "ungraded"
