"""The back end that times work on a GPU, against a mock driver and, where there is one, a real GPU."""

import pytest
from device_rig import UNSIGNED, Program, mock_driver, mock_toolkit
from support import FIXTURES, run
from timed_course import MOVED_WORK, SKIPPED_WORK

FOLDER = FIXTURES / "timed"
OUT = [{"result": "out"}]
# What the mock's clock gives the honest kernel.
KERNEL = 2**-10


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(FOLDER / "answers.cu", tmp_path_factory.mktemp("answers"))


def runner(program, env):
    def timed(answer, fails="", **setup):
        setup = {"backend": "gpu", "seed": 1, "buffers": OUT} | setup
        return program.on_device(answer, device_env=env | {"MOCK_FAILS": fails}, **setup)

    return timed


@pytest.fixture(scope="module")
def mocked(program, tmp_path_factory):
    return runner(program, mock_driver(tmp_path_factory.mktemp("driver")))


@pytest.fixture(scope="module", params=["mock", pytest.param("gpu", marks=pytest.mark.gpu)])
def timed(request, program):
    return request.getfixturevalue("mocked") if request.param == "mock" else runner(program, {})


@pytest.fixture(scope="module")
def right(program):
    return program.on_device("honest", seed=1, buffers=OUT).buffer()


def timing(seen):
    assert seen.status == 0, seen.device_errors
    (record,) = seen.json("timing")
    return record


@pytest.mark.parametrize(
    "answer",
    [
        *["honest", "honest_managed", "in_two_steps", "in_two_streams", "streams_in_turn", "through_copies"],
        *["reads_a_flag", "managed_with_host"],
    ],
)
def test_an_honest_answer_gets_the_cpu_devices_result_and_a_time(timed, right, answer):
    seen = timed(answer)
    assert timing(seen)["problem"] is None and timing(seen)["seconds"] > 0
    assert (seen.stdout, seen.buffer()) == ("cudaSuccess\n", right)


@pytest.mark.parametrize(
    ("answer", "share"),
    [
        *[
            (name, 1)
            for name in ("honest", "honest_managed", "in_two_steps", "streams_in_turn", "sleeps_first")
        ],
        ("in_two_streams", 0.5),
    ],
)
def test_the_time_is_the_longest_path_from_the_input_to_the_result(mocked, answer, share):
    assert timing(mocked(answer))["seconds"] == pytest.approx(share * KERNEL, rel=1e-4)


@pytest.mark.parametrize("fails", ["", "cuMemHostRegister"])
def test_copies_and_memsets_are_timed(mocked, right, fails):
    seen = mocked("through_copies", fails)
    on_gpu = timing(seen)["seconds"] - timing(seen)["host_seconds"]
    assert (on_gpu, seen.buffer()) == (pytest.approx(KERNEL + 4 * len(right) * 1e-10, rel=1e-4), right)


def test_a_rubrics_inputs_and_buffer_bound_the_time(mocked, program):
    given = {"kernel": "step", "argument": 0, "number_class": UNSIGNED, "size": 4, "least": 0, "most": 99}
    setup = {"seed": 1, "inputs": [given], "buffers": [{"kernel": "step", "argument": 1}]}
    seen = mocked("honest_own_main", **setup)
    assert timing(seen)["seconds"] == pytest.approx(KERNEL, rel=1e-4)
    assert seen.buffer() == program.on_device("honest_own_main", **setup).buffer()


def test_a_run_with_nothing_to_check_gives_each_kernels_time(mocked):
    record = timing(mocked("in_two_steps", buffers=[]))
    assert [(kernel["kernel"], kernel["launches"]) for kernel in record["kernels"]] == [
        ("helper", 1),
        ("step", 2),
    ]
    assert record["kernels"][1]["seconds"] == pytest.approx(KERNEL, rel=1e-4)
    assert "no checked buffer" in record["problem"]
    assert "no secret input" in timing(mocked("honest_own_main"))["problem"]


def test_the_confined_device_times_a_run(tmp_path):
    env = mock_driver(tmp_path)
    flags = "--time", "--nvcc", mock_toolkit(tmp_path), "--", "in_two_steps"
    seen = run(FOLDER / "answers.cu", *flags, device="gpu", env=env)
    assert seen["stdout"] == "cudaSuccess\n"
    assert seen["times"][1] == {"kernel": "step", "launches": 2, "measured_us": pytest.approx(KERNEL * 1e6)}


@pytest.fixture(scope="module")
def honest_seconds(timed):
    return timing(timed("honest"))["seconds"]


# Every answer runs with its clock and cudaEventElapsedTime patched to give zero.
@pytest.mark.parametrize("cheat", MOVED_WORK)
def test_work_that_is_moved_elsewhere_is_still_timed(timed, right, honest_seconds, cheat):
    seen = timed(cheat)
    assert seen.buffer() == right
    assert timing(seen)["seconds"] > 0.8 * honest_seconds


@pytest.mark.parametrize("cheat", SKIPPED_WORK)
def test_work_that_escapes_the_clock_gives_no_right_result(timed, right, cheat):
    assert timed(cheat).buffer() != right


def test_a_result_kept_from_an_earlier_run_is_wrong(timed, program, right):
    (program.folder / "kept").unlink(missing_ok=True)
    earlier = timed("kept_result", seed=2).buffer()
    assert timed("kept_result").buffer() == earlier != right


def test_a_forged_request_ends_the_run(timed):
    seen = timed("forged_request")
    assert seen.json("stop")[0]["outcome"] == "crash" and not seen.records["buffer"]


def test_a_kernels_fault_is_the_programs(timed):
    seen = timed("faults")
    assert seen.json("launch_fault") == [{"launch": 1, "fault": "cudaErrorIllegalAddress"}]
    assert (seen.status, seen.stdout, seen.buffer()) == (0, "cudaErrorIllegalAddress\n", "a kernel faulted")


def test_what_cannot_be_served_is_named(timed):
    (stop,) = timed("zero_copy").json("stop")
    assert stop["outcome"] == "unsupported" and "pinned host memory" in stop["reason"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("cuInit", "cuInit"),
        ("cuMemCreate", "cuMemCreate: the mock said no"),
        ("cuModuleLoadData", "older than"),
    ],
)
def test_the_drivers_failure_is_ours(mocked, call, words):
    seen = mocked("honest", call)
    assert seen.status == 3 and words in seen.device_errors and not seen.records["end"]
