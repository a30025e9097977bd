"""new, verify and export student."""

import json
import re
import shutil

import pytest
from support import FIXTURES, check, warpgrade, write

SOURCES = FIXTURES / "authoring"


@pytest.fixture
def course(tmp_path):
    return shutil.copytree(SOURCES / "course", tmp_path / "course")


def author(course, *arguments, passed_on=(), **options):
    return warpgrade(*arguments, "--course", course, "--device", "cpu", *passed_on, **options)


def edit(path, old, new, saved_as=None):
    text = path.read_text()
    assert old in text
    return write(saved_as or path, text.replace(old, new))


def files_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def drafted(folder, text):
    """Makes an exercise of the text. Gives a function that grades it with one change, and the rubric."""
    solution, course = write(folder / "solution.cu", text), folder / "course"
    done = author(course, "new", "lab", "--from", solution)
    assert done.returncode == 0, done.stderr

    def grade(old, new, *flags):
        answer = edit(solution, old, new, saved_as=folder / "lab.cu")
        return check(answer, "--course", course, "--seed", 5, *flags)["status"]

    return grade, (course / "rubrics" / "lab.yaml").read_text()


def test_new_allows_for_rounding_timings_and_the_gpus_name(tmp_path):
    course, solution = tmp_path / "new course", SOURCES / "saxpy.cu"
    done = author(course, "new", "saxpy", "--from", solution)
    assert done.returncode == 0, done.stderr
    assert len((course / "rubrics" / "saxpy.yaml").read_text().splitlines()) < 35
    assert "values in y" in done.stdout and "values in x" not in done.stdout
    starter = (course / "exercises" / "saxpy.cu").read_text()
    assert "    // TODO: update this thread's element.\n}" in starter
    assert "blockIdx" not in starter
    assert author(course, "verify").returncode == 0

    def grade(old, new):
        answer = edit(solution, old, new, saved_as=tmp_path / "saxpy.cu")
        return check(answer, "--course", course, "--profile", "t4")["status"]

    assert grade("a * x[i] + y[i];", "(x[i] + y[i] / a) * a;") == "passed"
    assert grade("a * x[i] + y[i];", "a * x[i];") == "failed"
    assert grade("a * x[i] + y[i];", "(a * x[i] + y[i]) * 1.0001f;") == "failed"


def test_new_checks_what_the_host_prints_when_that_is_the_task(tmp_path):
    marked = "/* BEGIN SOLUTION */ for (int i = 0; i < n; i++) sum += y[i]; /* END SOLUTION */"
    text = re.sub(r"for \([^\n]*\n *sum \+= y\[i\];", marked, (SOURCES / "saxpy.cu").read_text())
    assert marked in text
    grade, rubric = drafted(tmp_path, text)
    assert "on_device: true" in rubric and "ignore:" in rubric
    assert grade("a * x[i] + y[i];", "(x[i] + y[i] / a) * a;", "--profile", "t4") == "passed"
    assert grade("sum += y[i]", "sum += x[i]") == "failed"


def program(kernel, host):
    return f"""#include <stdio.h>
#include <stdlib.h>
template <class T> T *array(int n) {{ T *p; cudaMallocManaged(&p, n * sizeof(T)); return p; }}
{kernel}
int main() {{ {host} cudaDeviceSynchronize(); }}
"""


ADD = program(
    """__global__ void add(const float *a, const float *b, float *c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}""",
    """int n = 2000; float *a = array<float>(n), *b = array<float>(n), *c = array<float>(n);
    for (int i = 0; i < n; i++) a[i] = rand() % 100, b[i] = 1;
    add<<<(n + 127) / 128, 128>>>(a, b, c, n); cudaDeviceSynchronize(); printf("%g", c[7]);""",
)


def test_a_draft_lets_students_choose_data_and_launch_but_not_skip_the_work(tmp_path):
    grade, _ = drafted(tmp_path, ADD)
    own = "a[i] = i, b[i] = -i;\n    add<<<2, 1024>>>"
    assert grade("a[i] = rand() % 100, b[i] = 1;\n    add<<<(n + 127) / 128, 128>>>", own) == "passed"
    assert grade("a[i] + b[i]", "a[i] + 1") == "failed"
    assert grade("if (i < n) c[i]", "for (int j = i; !j && i < n; i++) c[i]") == "failed"


MAXIMUM = program(
    """__global__ void best(const float *v, float *out, int n) {
    float m = v[0];
    for (int j = 1; j < n; j++) m = fmaxf(m, v[j]);
    *out = m;
}""",
    """float *v = array<float>(100); for (int i = 0; i < 100; i++) v[i] = 1000000 + i;
    best<<<1, 1>>>(v, array<float>(1), 100);""",
)
TINY = program(
    "__global__ void force(float *f) { f[threadIdx.x] = 6.674e-11f / (1 + threadIdx.x); }",
    'float *f = array<float>(64); force<<<1, 64>>>(f); cudaDeviceSynchronize(); printf("%g", f[9]);',
)
CANCELLING = program(
    """__global__ void gap(const float *x, float *y) {
    float v = x[threadIdx.x];
    y[threadIdx.x] = (sqrtf(v + 1) - sqrtf(v)) * 0.3f;
}""",
    """float *x = array<float>(64); for (int i = 0; i < 64; i++) x[i] = 1000 + i * 37 % 64;
    gap<<<1, 64>>>(x, array<float>(64));""",
)
COMPACTION = program(
    """__global__ void odd(const int *v, int *kept, int *count) {
    int own = v[blockIdx.x * 32 + threadIdx.x];
    if (own % 2) kept[atomicAdd(count, 1)] = own;
}""",
    """int *v = array<int>(128), *kept = array<int>(128), *count = array<int>(1); *count = 0;
    for (int i = 0; i < 128; i++) v[i] = i * 37 % 101, kept[i] = 0;
    odd<<<4, 32>>>(v, kept, count);""",
)
SEARCH = program(
    """__global__ void rank(const int *sorted, int *below) {
    int low = 0, high = 64, key = 3 * threadIdx.x;
    while (low < high) { int mid = (low + high) / 2; if (sorted[mid] < key) low = mid + 1; else high = mid; }
    below[threadIdx.x] = low;
}""",
    "int *v = array<int>(64); for (int i = 0; i < 64; i++) v[i] = 2 * i; rank<<<1, 32>>>(v, array<int>(32));",
)


@pytest.mark.parametrize(
    "text, old, right, wrong",
    [
        (MAXIMUM, "j = 1; j < n; j++", "j = n - 1; j > 0; j--", "j = 1; j < n / 2; j++"),
        (TINY, "6.674e-11f / (1 + threadIdx.x)", "6.674e-11 * (1.0 / (1 + threadIdx.x))", "0"),
        (CANCELLING, "sqrtf(v + 1) - sqrtf(v)", "1 / (sqrt(v + 1.0) + sqrt(v + 0.0))", "0.51f / sqrtf(v)"),
        (COMPACTION, "blockIdx.x * 32 + threadIdx.x", "127 - blockIdx.x * 32 - threadIdx.x", "threadIdx.x"),
        (SEARCH, "(low + high) / 2", "low", "(low + high) / 2 + (key = 0)"),
    ],
    ids=["exact", "tiny", "cancelling", "any order", "sorted input"],
)
def test_a_draft_tells_another_right_answer_from_a_wrong_one(tmp_path, text, old, right, wrong):
    grade, _ = drafted(tmp_path, text)
    assert (grade(old, right), grade(old, wrong)) == ("passed", "failed")


def test_new_checks_the_buffer_when_the_output_holds_no_answer(tmp_path):
    course, solution = tmp_path / "course", SOURCES / "silent.cu"
    done = author(course, "new", "squares", "--from", solution)
    assert "leaves out each kernel's body" in done.stdout
    assert "arg: 0, type: unsigned" in (course / "rubrics" / "squares.yaml").read_text()
    assert "i * i" not in (course / "exercises" / "squares.cu").read_text()
    result = check(edit(solution, "i * i", "i + i", saved_as=tmp_path / "squares.cu"), "--course", course)
    assert (result["status"], result["score"]) == ("failed", 1)

    before = files_in(course)
    assert author(course, "new", "Squares", "--from", SOURCES / "saxpy.cu").returncode == 2
    assert files_in(course) == before


def test_new_takes_headers_arguments_and_files(tmp_path):
    course, command = tmp_path / "course", ("new", "shift", "--from", SOURCES / "with_files.cu")
    refused = author(course, *command)
    assert refused.returncode == 2
    assert "usage: shift" in refused.stderr and "--stdin" in refused.stderr
    assert files_in(course) == {}

    write(tmp_path / "data" / "in.txt", "5\n")
    inputs = ("--input", "data/in.txt", "--stdin", write(tmp_path / "typed", "7\n"))
    done = author(course, *command, *inputs, passed_on=("--", "data/in.txt", "out.txt"), cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "path: out.txt" in done.stdout
    assert author(course, "export", "student", tmp_path / "handout").returncode == 0
    for part, status in (("solutions", "passed"), ("exercises", "failed")):
        assert (
            check(course / part / "shift" / "shift.cu", "--course", tmp_path / "handout")["status"] == status
        )


@pytest.mark.parametrize(
    "name, old, new, message",
    [
        ("../up", "", "", "cannot name an exercise"),
        ("saxpy", "    // END SOLUTION\n", "", "saxpy.cu:9: BEGIN SOLUTION has no END"),
        ("saxpy", "int n = 100;", "int n = 100", "does not compile: saxpy.cu:"),
    ],
)
def test_new_explains_a_bad_request_and_writes_nothing(tmp_path, name, old, new, message):
    solution = edit(SOURCES / "saxpy.cu", old, new, saved_as=tmp_path / "saxpy.cu")
    done = author(tmp_path / "course", "new", name, "--from", solution)
    assert done.returncode == 2
    assert message in done.stderr
    assert list(files_in(tmp_path)) == ["saxpy.cu"]


@pytest.mark.parametrize(
    "path, old, new, status, message",
    [
        ("solutions/triple.cu", "*= 3", "*= 4", 1, "The solution does not get full marks"),
        (
            "exercises/triple.cu",
            "{\n",
            "{\n    values[blockIdx.x * 32 + threadIdx.x] *= 3;\n",
            1,
            "starter gets full",
        ),
        ("exercises/triple.cu", "{\n", "{\n    oops;\n", 1, "The starter does not compile"),
        ("rubrics/triple.yaml", "points: 3", "pionts: 3", 2, "triple.yaml:7"),
    ],
)
def test_verify_finds_a_flaw(course, path, old, new, status, message):
    edit(course / path, old, new)
    done = author(course, "verify")
    assert done.returncode == status
    assert message in done.stdout


@pytest.mark.parametrize("part", ["exercises", "solutions"])
def test_verify_misses_no_missing_file(course, part):
    (course / part / "triple.cu").rename(course / part / "tripel.cu")
    done = author(course, "verify")
    assert done.returncode in (1, 2)
    assert f"{part}/triple.cu" in done.stdout
    assert f"{part}/tripel.cu has no rubric" in done.stderr


def test_verify_wants_room_under_the_limits(course):
    def verify_with_limit(instructions):
        rubric = SOURCES / "course" / "rubrics" / "triple.yaml"
        limited = f"limits: {{instructions: {instructions}}}\nchecks:"
        edit(rubric, "checks:", limited, saved_as=course / "rubrics" / "triple.yaml")
        return author(course, "verify").stdout

    # The solution's two warps run between 10 and 40 instructions each, so one of these limits is tight.
    assert any("of limits.instructions" in verify_with_limit(limit) for limit in (24, 36, 54, 81))
    assert "1 of 1 exercise verified" in verify_with_limit(1000)


def test_verify_notices_a_solution_that_disagrees_with_itself(course):
    edit(course / "rubrics" / "harness" / "open.cu", "#include <stdlib.h>", "#include <sys/random.h>")
    edit(
        course / "rubrics" / "harness" / "open.cu",
        "    triple<<<",
        "    getrandom(values, 8, 0);\n    triple<<<",
    )
    assert "The solution does not get full marks" in author(course, "verify").stdout


def test_mutants_show_a_gap_until_the_author_gives_a_reason(course):
    edit(
        course / "solutions" / "triple.cu", "int n)", "int n) // harmless (serial work): it is about indices"
    )
    done = author(course, "verify", "--mutants", "--format", "json")
    survivors = [
        (m["line"], m["mutant"]) for m in json.loads(done.stdout)["mutants"] if m["status"] == "survived"
    ]
    assert (done.returncode, survivors) == (1, [(7, "no guard"), (7, "<= for <")])

    edit(course / "solutions" / "triple.cu", "< n)", "< n) // harmless (no guard): n is a multiple of 32")
    done = author(course, "verify", "--mutants")
    assert done.returncode == 1
    assert "// harmless (<= for <): YOUR REASON" in done.stdout
    assert "no guard" not in done.stdout.replace("// harmless (no guard)", "")

    edit(course / "solutions" / "triple.cu", "    if (", "    // harmless (<= for <): likewise\n    if (")
    done = author(course, "verify", "--mutants")
    assert done.returncode == 0
    assert "mutants caught, 3 harmless" in done.stdout


def lab(folder, solution, checks):
    """A course of one exercise, whose starter lacks the line that stores the results."""
    write(folder / "solutions" / "lab.cu", solution)
    write(folder / "exercises" / "lab.cu", re.sub(r"if \(i < n\) c.*", "", solution))
    write(
        folder / "rubrics" / "lab.yaml", "version: 1\nchecks:\n" + "".join(f"  - {each}\n" for each in checks)
    )
    return folder


def statuses(course, *flags):
    verified = json.loads(author(course, "verify", "--format", "json", *flags).stdout)
    return {mutant["mutant"]: mutant["status"] for mutant in verified["mutants"]}, verified


def test_verify_tries_idle_kernels_and_zeros(tmp_path):
    found, verified = statuses(lab(tmp_path, ADD, ["{name: a, source: {require: 'c.i. ='}}"]))
    assert (found, verified["status"]) == ({"idle kernels": "survived", "all zeros": "survived"}, "failed")
    loose = "{name: b, buffer: {kernel: add, arg: c, type: float, tolerance: 1000}}"
    found, verified = statuses(lab(tmp_path, ADD, [loose, "{name: c, output: {same_as: solution}}"]))
    assert found == {"idle kernels": "caught", "all zeros": "caught"}
    assert verified["notes"] == ['"b" passes when the kernels leave only zeros.']


def test_verify_tells_of_a_finding_in_a_provided_file(course):
    edit(
        course / "rubrics" / "harness" / "open.cu",
        "    triple<<<",
        "    cudaMemset(values, 0, 1 << 20);\n    triple<<<",
    )
    done = author(course, "verify")
    assert re.search(r"bad-copy: .* line \d+ of open.*, a file that you provide", done.stdout), done.stdout


LAZY = ["one thread does everything", "every thread does everything", "one block does everything"]
ON_HOST = "the host does the work"


@pytest.mark.slow
def test_lazy_mutants_survive_until_the_rubric_asks_for_parallel_work(tmp_path):
    printed = "{name: a, output: {same_as: solution}%s}"
    found, _ = statuses(lab(tmp_path, ADD, [printed % ""]), "--mutants")
    assert [found[label] for label in (*LAZY, ON_HOST)] == ["survived"] * 4

    spread = (
        "{name: b, metrics: {assert: [thread_share <= 0.5, block_share <= 0.75, writers_per_element <= 16]}}"
    )
    found, _ = statuses(lab(tmp_path, ADD, [printed % ", on_device: true", spread]), "--mutants")
    assert [found[label] for label in (*LAZY, ON_HOST)] == ["caught"] * 4

    marked = ADD.replace("__global__", "// harmless (serial work): it is about memory\n__global__")
    found, _ = statuses(lab(tmp_path, marked, [printed % ""]), "--mutants")
    assert [found[label] for label in (*LAZY, ON_HOST)] == ["harmless"] * 3 + ["survived"]

    found, _ = statuses(
        lab(tmp_path, ADD.replace("2000", "8").replace("128", "8").replace("127", "7"), [printed % ""]),
        "--mutants",
    )
    assert [found[label] for label in LAZY] == ["not-applicable"] * 3


def test_the_handout_leaks_nothing_and_still_grades(course, tmp_path):
    handout = tmp_path / "handout"
    assert author(course, "export", "student", handout).returncode == 0
    for name, content in files_in(handout).items():
        assert b"canary" not in (name.encode() + content).lower(), name
        for number in (424242, 3 * 424242):
            assert str(number).encode() not in content and number.to_bytes(4, "little") not in content, name
    assert not (handout / "solutions").exists()

    solution = (course / "solutions" / "triple.cu").rename(tmp_path / "triple.cu")
    shutil.rmtree(course)
    result = check(solution, "--course", handout)
    assert (result["status"], result["score"], result["max_score"]) == ("passed", 3, 3)
    assert (
        warpgrade("check", solution, "--course", handout, "--device", "cpu").stdout.count("graded later") >= 2
    )
    assert check(handout / "exercises" / "triple.cu", "--course", handout)["score"] == 0


def test_export_overwrites_no_course_and_hands_out_no_solution(course, tmp_path):
    before = files_in(course)
    assert author(course, "export", "student", course).returncode == 2
    assert files_in(course) == before

    shutil.copy(course / "solutions" / "triple.cu", course / "exercises" / "triple.cu")
    done = author(course, "export", "student", tmp_path / "handout")
    assert done.returncode == 2
    assert "is a copy of the solution" in done.stderr
    assert not (tmp_path / "handout").exists()
