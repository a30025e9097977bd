"""The runtime API on the CPU device: against a real GPU's recordings, and the findings about host code."""

import ctypes
import re
import subprocess

import pytest
from device_rig import NVCC
from support import FIXTURES, ROOT, SAMPLES, check, run, write

FOLDER = FIXTURES / "runtime"
MISTAKES = FOLDER / "mistakes.cu"
MARKED = {
    match[1]: (match[2], number)
    for number, line in enumerate(MISTAKES.read_text().splitlines(), 1)
    if (match := re.search(r"// (\w+): ([a-z-]+)$", line))
}
CRASHING = {"unset_host", "host_write", "host_memcpy", "plain_free"}


def recorded(name):
    return (FOLDER / f"{name}.out").read_text().splitlines()


def case(program, name, *flags):
    return run(FOLDER / f"{program}.cu", *flags, "--", name)


@pytest.mark.parametrize("name", ["errors", "properties"])
def test_the_runtime_answers_as_an_h100_did(name):
    assert run(FOLDER / f"{name}.cu", "--profile", "h100")["stdout"].splitlines() == recorded(name)


@pytest.mark.parametrize("flags", [[], ["--no-findings"]])
def test_sound_uses_print_what_an_h100_did_and_get_no_finding(flags):
    seen = run(FOLDER / "features.cu", "--profile", "h100", *flags)
    assert seen["stdout"].splitlines() == recorded("features")
    assert (seen["outcome"], seen["findings"]) == ("exited", [])


def test_a_graphs_memory_comes_back_at_each_launch():
    seen = case("graphs", "memory")
    assert seen["stdout"].splitlines() == ["types 10 2 0 11", "total 2", "types 10 2 0", "total 4", "total 6"]
    assert seen["findings"] == []


def test_a_child_graph_is_a_copy_that_runs_in_its_place_and_can_be_updated():
    seen = case("graphs", "children")
    assert seen["stdout"].splitlines() == ["types 4 0 4", "total 121", "update 0", "total 121323"]
    assert seen["findings"] == []


def test_graphs_nested_too_deep_are_unsupported():
    seen = case("graphs", "deep")
    assert (seen["outcome"], "nested more than 16 deep" in seen["reason"]) == ("unsupported", True)


def test_system_wide_atomics_lose_none_of_the_hosts():
    seen = run(FOLDER / "system_atomics.cu")
    assert (seen["stdout"], seen["findings"]) == ("lost 0 and 0\n", [])


def test_private_kernels_and_variables_stay_with_their_file():
    files = [FOLDER / "two_files" / name for name in ("other.cu", "host_only.cu", "main.cu")]
    assert run(*files)["stdout"].splitlines() == [
        "main's kernel sees 1",
        "main's unnamed kernel sees 11",
        "the other kernel sees 3",
        "the other unnamed kernel sees 20",
        "main's variable is 1",
    ]


def test_a_default_stream_for_each_thread_links_and_runs():
    sample = SAMPLES / "correct" / "module_variables.cu"
    seen = run(sample, "--nvcc-flag=--default-stream=per-thread")
    assert (seen["stdout"], seen["findings"]) == (sample.with_suffix(".out").read_text(), [])


@pytest.mark.parametrize("name", MARKED)
def test_each_mistake_gets_one_finding_at_its_line(name):
    seen = case("mistakes", name)
    assert [(finding["kind"], finding["line"]) for finding in seen["findings"]] == [MARKED[name]]
    assert "{other}" not in seen["findings"][0]["message"]
    assert seen["outcome"] == (
        "crash" if name in CRASHING else "timeout" if name == "never_told" else "exited"
    )


@pytest.mark.parametrize(
    "name",
    [
        *["read_beside_reader", "gives_up", "reset_frees_all", "told_by_thread", "relaxed_capture"],
        *["second_gpu_checked", "shown_and_cleared", "memset_on_purpose", "in_quarters", "quarter_in_use"],
    ],
)
def test_what_only_looks_like_a_mistake_gets_no_finding(name):
    seen = case("mistakes", name)
    assert (seen["outcome"], seen["findings"]) == ("exited", [])


@pytest.mark.parametrize("flags", [[], ["--no-findings"]])
@pytest.mark.parametrize("name", ["managed_read", "managed_variable", "async_read"])
def test_a_read_that_does_not_wait_sees_the_old_value(name, flags):
    assert case("mistakes", name, *flags)["stdout"] == "0\n"


@pytest.mark.parametrize("name", ["lost_text", "query_does_not_flush", "other_stream_does_not_flush"])
def test_text_that_nothing_flushes_is_lost(name):
    assert case("mistakes", name)["stdout"] == ""


def test_a_reset_does_not_cure_a_fault():
    assert case("mistakes", "reset_after_fault")["stdout"] == "0 46\n0 46\n"


def test_fresh_memory_earns_no_marks_but_runs_as_on_a_gpu(tmp_path):
    rubric = write(
        tmp_path / "limits.yaml",
        "version: 1\ntitle: Sum\nrun: {args: [no_memset]}\nchecks:\n  - name: Sums\n    output: {from: host, lines: [sum 32]}\n",
    )
    assert case("limits", "no_memset")["stdout"] == "sum 32\n"
    assert check(FOLDER / "limits.cu", "--rubric", rubric)["status"] == "failed"


@pytest.mark.parametrize(
    ("name", "outcome", "words"),
    [
        ("chatter", "output-limit", "limit"),
        ("more_than_the_limit", "memory-limit", "cudaMalloc asked for 32212254720 bytes"),
        ("lacking", "unsupported", "cudaIpcGetMemHandle: use a GPU"),
        ("loads_the_driver", "unsupported", "loading libcuda.so.1 with dlopen: use a GPU"),
        ("false_claim", "crash", "false claim"),
        ("noise", "crash", "no request"),
        ("half_a_request", "crash", "half a request"),
        ("closes_the_channel", "crash", ""),
    ],
)
def test_a_run_that_cannot_go_on_says_why(name, outcome, words):
    seen = case("limits", name)
    assert seen["outcome"] == outcome
    assert words in seen["reason"]


def test_a_loop_of_calls_times_out_at_its_own_line():
    seen = case("limits", "endless_calls", "--timeout", "0.2")
    assert seen["outcome"] == "timeout"
    assert "CASE(endless_calls)" in (FOLDER / "limits.cu").read_text().splitlines()[seen["line"] - 1]


def test_more_memory_than_the_gpu_has_is_the_gpus_error():
    seen = case("limits", "more_than_the_gpu")
    assert (seen["outcome"], seen["stdout"]) == ("exited", "cudaErrorMemoryAllocation\n")


def toolkit_file(pattern):
    found = sorted(NVCC.parent.parent.glob(pattern))
    if not found:
        pytest.skip(f"no {pattern} beside nvcc")
    return found[0]


def test_occupancy_agrees_with_the_toolkits_calculator(tmp_path):
    headers = toolkit_file("**/include/cuda_occupancy.h").parent
    objects = sorted((ROOT / "build/objects/grader/profile").glob("*.o"))
    command = ["g++", "-O1", f"-I{headers}", f"-I{ROOT / 'grader'}", FOLDER / "occupancy.cpp", *objects]
    subprocess.run([*command, "-o", tmp_path / "compare"], check=True)
    done = subprocess.run([tmp_path / "compare"], capture_output=True, text=True)
    assert re.fullmatch(r"\d{6,} agree\n", done.stdout)


def test_error_names_and_texts_are_the_real_runtimes():
    real = ctypes.CDLL(toolkit_file("**/libcudart.so.*"))
    real.cudaGetErrorName.restype = real.cudaGetErrorString.restype = ctypes.c_char_p
    table = (ROOT / "grader/protocol/cuda_errors.h").read_text().replace("\\\n", "")
    rows = re.findall(r'X\((cuda\w+), (\d+),\s+((?:"[^"]*"\s*)+)\)', table)
    assert len(rows) > 130
    for name, code, text in rows:
        if not real.cudaGetErrorName(int(code)).startswith(b"cuda"):
            continue  # This toolkit is older than the error.
        assert real.cudaGetErrorName(int(code)).decode() == name
        assert real.cudaGetErrorString(int(code)).decode() == "".join(re.findall(r'"([^"]*)"', text))
