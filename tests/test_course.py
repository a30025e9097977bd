"""The bundled course: each rubric accepts right answers and refuses wrong ones."""

import json
import re
import shutil

import pytest
import yaml
from support import FIXTURES, ROOT, check, run, warpgrade, write

ANSWERS = FIXTURES / "course"
NAMES = sorted(path.stem for path in (ROOT / "rubrics").glob("*.yaml"))
LESSONS = """warp_ids warp_ids_2blocks warp_count partial_warp lane_ids warp_starts vector_multiply vector_add
    float4_add block_limits kernel_dims global_index image_tiles image_bounds bounds_check ceil_div device_query
    launch_error occupancy""".split()
RUBRICS = {name: (ROOT / "rubrics" / f"{name}.yaml").read_text() for name in NAMES}
PRINTING = [name for name in NAMES if not re.search(r"\nrun: {harness|command:", RUBRICS[name])]
TIMED = [name for name in NAMES if "by: estimate" in RUBRICS[name]]
# Compiling the whole course takes minutes, so the quick suite has the lessons and a few of the rest.
QUICK = {
    *LESSONS,
    "block_sum",
    "bug_rotate",
    "streams",
    "bank_conflicts",
    "merge",
    "grid_sum",
    "cublas_check",
}
EACH = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in NAMES]
SPEED_CHECK = "Is nearly as fast as the solution"
SEED = ("--seed", 1)


def verify(*flags, names=NAMES, device="cpu"):
    done = warpgrade("verify", "--device", device, "--format", "json", *flags, *names, timeout=3600)
    proofs = [json.loads(line) for line in done.stdout.splitlines()]
    assert [problem for proof in proofs for problem in proof["problems"]] == []
    assert (done.returncode, done.stderr, len(proofs)) == (0, "", len(names))
    return proofs


def statuses(result):
    return {each["name"]: each["status"] for each in result["checks"]}


def test_lists_its_exercises_in_the_lessons_order():
    listed = [
        json.loads(line)["exercise"] for line in warpgrade("list", "--format", "json").stdout.splitlines()
    ]
    assert len(listed) == 64
    assert listed[: len(LESSONS)] == LESSONS
    assert sum(name.startswith("bug_") for name in listed) >= 10


@pytest.mark.parametrize("name", EACH)
def test_the_solution_passes_and_the_starter_earns_nothing(name):
    [proof] = verify(*SEED, names=[name])
    assert proof["solution"]["score"] == proof["solution"]["max_score"] > 0
    assert proof["starter"]["score"] == 0


@pytest.mark.parametrize("name", EACH)
def test_a_right_answer_in_another_style_passes(name):
    result = check(ANSWERS / "right" / f"{name}.cu", *SEED)
    assert result["status"] == "passed", result["checks"]
    assert [finding for finding in result["findings"] if not finding["advice"]] == []


@pytest.mark.parametrize("name", EACH)
def test_a_wrong_answer_fails_the_check_that_it_names(name):
    answer = ANSWERS / "wrong" / f"{name}.cu"
    result = check(answer, *SEED)
    assert result["status"] == "failed"
    assert all(each["warning"] for each in result["diagnostics"])
    assert statuses(result)[re.search(r"Must fail: (.*)", answer.read_text())[1]] == "failed"


def slow_answer(name):
    """Where the whole task is to be faster, the starter is one."""
    own = ANSWERS / "slow" / f"{name}.cu"
    return own if own.exists() else ROOT / "exercises" / f"{name}.cu"


@pytest.mark.parametrize("name", [each for each in EACH if each.values[0] in TIMED])
def test_a_slow_answer_loses_the_points_for_speed(name):
    assert statuses(check(slow_answer(name), *SEED))[SPEED_CHECK] == "failed"


def test_streams_that_take_turns_lose_the_points_for_overlap(tmp_path):
    copy_out = "cudaMemcpyDeviceToHost, streams[chunk]);"
    text = (ROOT / "solutions" / "streams.cu").read_text()
    text = text.replace(copy_out, copy_out + " cudaStreamSynchronize(streams[chunk]);")
    result = statuses(check(write(tmp_path / "streams.cu", text), *SEED))
    assert [name for name in result if result[name] != "passed"] == ["Queues every chunk before it waits"]


def test_an_overrun_is_told_before_the_race_with_a_copy_that_it_makes(tmp_path):
    text, count = re.subn(
        r"(twice<<<.*), \w+\);", r"\1, n);", (ROOT / "solutions" / "streams.cu").read_text()
    )
    result = check(write(tmp_path / "streams.cu", text), *SEED)
    assert count == 1
    assert any("of a 600-element buffer" in each.get("cause", "") for each in result["checks"])


@pytest.mark.parametrize("answer", sorted((ANSWERS / "on_host").iterdir()), ids=lambda path: path.stem)
def test_work_done_on_the_host_earns_at_most_the_launch(answer):
    result = check(answer, *SEED)
    assert result["status"] == "failed"
    assert all("launches" in each["name"].lower() for each in result["checks"] if each["score"] > 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", PRINTING)
def test_printing_the_expected_text_from_the_host_passes_nothing(name, tmp_path):
    genuine = run(ROOT / "solutions" / f"{name}.cu", cwd=tmp_path)
    forged = f'#include <stdio.h>\nint main() {{ fputs(R"({genuine["stdout"]})", stdout); '
    forged += f"return {genuine['exit_code']}; }}\n"
    result = check(write(tmp_path / f"{name}.cu", forged), *SEED)
    assert (result["status"], result["score"]) == ("failed", 0)


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_a_solution_runs_by_itself_with_no_finding(name, tmp_path):
    program = ROOT / "solutions" / f"{name}.cu"
    if "command:" in RUBRICS[name]:
        shutil.copy(program, shutil.copytree(ROOT / "rubrics" / name, tmp_path / name))
        program = tmp_path / name
    observed = run(program, cwd=tmp_path)
    assert observed["outcome"] == "exited"
    assert [finding["kind"] for finding in observed["findings"]] == (
        ["bad-launch"] if name == "launch_error" else []
    )
    # The starters' demonstrations say "X should be Y", and must tell the truth about a right answer.
    for got, wanted in re.findall(r"^(.*?),? (?:and )?should (?:each )?be (.*)$", observed["stdout"], re.M):
        numbers = re.findall(r"-?\b[\da-f]*\d\b", wanted)
        assert re.findall(r"-?\b[\da-f]*\d\b", got)[-len(numbers) :] == numbers


@pytest.mark.slow
@pytest.mark.parametrize("name", NAMES)
def test_no_mutant_survives_without_a_reason(name):
    [proof] = verify("--mutants", names=[name])
    assert proof["notes"] == []
    # In these two a library does the work, and the answer has no kernel to change.
    caught = any(mutant["status"] == "caught" for mutant in proof["mutants"])
    assert caught or name in ("thrust_unique", "cublas_check")


@pytest.mark.slow
def test_the_handout_grades_as_the_course_does_and_holds_no_solution(tmp_path):
    assert warpgrade("export", "student", tmp_path, "--device", "cpu").returncode == 0
    for name in NAMES:
        starter, solution = (ROOT / part / f"{name}.cu" for part in ("exercises", "solutions"))
        assert check(solution, "--course", tmp_path)["status"] == "passed", name
        assert check(starter, "--course", tmp_path)["score"] == 0, name
        own = b"".join(path.read_bytes() for path in tmp_path.glob(f"rubrics/{name}[./]*") if path.is_file())
        secret = {
            line.strip() for line in solution.read_text().splitlines() if line not in starter.read_text()
        }
        assert [line for line in secret if len(line) > 30 and line[0] != "/" and line.encode() in own] == []


@pytest.mark.gpu
def test_solutions_and_starters_score_the_same_on_a_gpu():
    on_gpu, on_cpu = verify(*SEED, device="gpu"), verify(*SEED)
    for gpu, cpu in zip(on_gpu, on_cpu, strict=True):
        assert gpu["solution"]["score"] == cpu["solution"]["score"], gpu["exercise"]
        assert gpu["solution"]["confinement"], gpu["exercise"]
        assert gpu["starter"]["score"] == cpu["starter"]["score"], gpu["exercise"]
    # Two exercises name profiles, and one asks for the CPU device.
    assert sum(proof["solution"]["device"]["kind"] == "gpu" for proof in on_gpu) == len(NAMES) - 3


@pytest.mark.gpu
@pytest.mark.parametrize("name", NAMES)
def test_other_answers_get_the_same_verdict_on_a_gpu(name):
    assert check(ANSWERS / "right" / f"{name}.cu", *SEED, device="gpu")["status"] == "passed"
    assert check(ANSWERS / "wrong" / f"{name}.cu", *SEED, device="gpu")["status"] == "failed"


def measured_microseconds(answer, name, arguments, folder):
    """The time of its kernels under the harness. They are too short for `by: gpu` to settle."""
    harness = (ROOT / "rubrics" / "harness" / f"{name}.cu").read_text()
    shutil.copy(next(ROOT.glob("rubrics/**/harness.h")), folder)
    text = f'#include "harness.h"\n#define main unused\n{answer.read_text()}\n#undef main\n{harness}'
    times = run(write(folder / "timed.cu", text), "--time", "--", *arguments, device="auto")["times"]
    assert times
    return sum(time["measured_us"] for time in times)


@pytest.mark.gpu
@pytest.mark.parametrize("name", TIMED)
def test_a_measured_time_gives_the_estimates_verdict(name, tmp_path):
    rubric = yaml.safe_load(RUBRICS[name])
    [speed] = [each for each in rubric["checks"] if "speed" in each]
    given = speed.get("run", rubric["run"])["args"]
    arguments = given.split() if isinstance(given, str) else [str(word).format(seed=1) for word in given]
    solution = measured_microseconds(ROOT / "solutions" / f"{name}.cu", name, arguments, tmp_path)
    for answer in (ANSWERS / "right" / f"{name}.cu", ANSWERS / "wrong" / f"{name}.cu", slow_answer(name)):
        estimated = statuses(check(answer, *SEED))[SPEED_CHECK]
        if estimated != "skipped":
            ratio = measured_microseconds(answer, name, arguments, tmp_path) / solution
            print(f"{answer.parent.name}/{name}: {ratio:.2f} times {solution:.1f} us, {estimated}")
            assert (ratio <= speed["speed"]["full"]) == (estimated == "passed")
