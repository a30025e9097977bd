"""How runs end: limits, crashes and the program's own clock."""

import os
import pty
import select
import signal
import subprocess
import time

import pytest
from support import FIXTURES, WARPGRADE, check, environment, run, warpgrade, write

EXCESS = FIXTURES / "limits/excess.cu"
RUN = [WARPGRADE, "run", "--device", "cpu", "--no-findings"]


def line_of(mark):
    lines = EXCESS.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def observe(*arguments, flags=()):
    return run(EXCESS, "--no-findings", *flags, "--", *arguments)


def grade(tmp_path, limits, *arguments):
    rubric = f"version: 1\ntitle: Excess\nlimits: {{{limits}}}\nrun: {{args: {list(arguments)}}}\n"
    rubric += "checks:\n  - {name: Ends, exit: 0}\n"
    return check(EXCESS, "--rubric", write(tmp_path / "rubrics/excess.yaml", rubric))


def own_peak_megabytes(*arguments):
    """Runs it, and gives its stderr and the most memory that warpgrade's own process held."""
    observe("status")
    command = [*RUN, "--timeout", "60", EXCESS, "--", *arguments]
    quiet = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    peak = 0
    with subprocess.Popen(command, env=environment(), text=True, **quiet) as grader:
        while grader.poll() is None:
            with open(f"/proc/{grader.pid}/status") as status:
                peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
            time.sleep(0.01)
        return grader.stderr.read(), peak * 1024 / 1e6


@pytest.mark.parametrize(
    "where", ["host-printf", "device-printf", pytest.param("flushed-device-printf", marks=pytest.mark.slow)]
)
def test_endless_printf_meets_the_output_limit_in_bounded_memory(where):
    errors, megabytes = own_peak_megabytes(where)
    assert "output-limit" in errors and "limit of" in errors
    assert 0 < megabytes < 256


def test_only_the_start_of_endless_output_is_kept():
    seen = observe("host-printf")
    assert seen["outcome"] == "output-limit"
    assert seen["stdout"].startswith("started\ny\n") and len(seen["stdout"]) <= 65536


def test_a_million_lines_all_arrive():
    done = warpgrade(*RUN[1:], EXCESS, "--", "lines", 1_000_000)
    assert done.returncode == 0
    assert sorted(done.stdout.splitlines()[1:]) == sorted(f"line {i}" for i in range(1_000_000))


@pytest.mark.parametrize(
    ("how", "number", "explanation"),
    [("null", 11, "not its own"), ("divide", 8, "by zero"), ("assert", 6, "failed assert")],
)
def test_a_crash_is_explained_at_its_line(how, number, explanation):
    seen = observe(how)
    assert (seen["outcome"], seen["signal"], seen["line"]) == ("crash", number, line_of(how.upper()))
    assert explanation in seen["reason"]
    assert seen["stdout"] == "started\n"


@pytest.mark.parametrize("how", ["recurse", "kill"])
def test_other_deaths_are_crashes_too(tmp_path, how):
    assert observe(how)["outcome"] == "crash"
    assert grade(tmp_path, "", how)["status"] == "failed"


@pytest.mark.parametrize(("how", "advice"), [("host-loop", "loop in host code"), ("sleep", "asleep")])
def test_the_time_limit_counts_computing_and_sleeping(how, advice):
    seen = observe(how, flags=["--timeout", "0.3"])
    assert seen["outcome"] == "timeout"
    assert "0.3 s" in seen["reason"] and advice in seen["reason"]
    assert (seen["stdout"], seen["line"]) == ("started\n", line_of(how.upper().replace("-", " ")))


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "seconds"), [([], 12), (["--timeout", "3"], 3)])
def test_without_a_flag_large_arrays_earn_more_time(flags, seconds):
    seen = observe("memory-then-sleep", 220, flags=flags)
    assert f"time limit of {seconds} s" in seen["reason"]


def test_an_endless_kernel_is_a_timeout_at_its_line():
    seen = observe("kernel-loop", flags=["--instructions", "100000"])
    assert (seen["outcome"], seen["line"]) == ("timeout", line_of("SPIN"))


def test_waiting_for_the_device_is_not_the_programs_time():
    seen = observe("kernel-loop", 6_000_000, flags=["--timeout", "0.15", "--instructions", "1000000000"])
    assert seen["outcome"] == "exited"


@pytest.mark.slow
def test_the_wall_clock_ends_work_that_no_other_limit_counts():
    seen = observe("memsets", flags=["--timeout", "0.5", "--instructions", "1000"])
    assert seen["outcome"] == "timeout" and "wall-clock limit of 6 s" in seen["reason"]


def test_time_in_which_the_machine_stood_still_is_not_the_programs():
    observe("status")
    command = [*RUN, "--timeout", "1.5", EXCESS, "--", "echo"]
    with subprocess.Popen(
        command, env=environment(), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as grader:
        time.sleep(0.2)
        grader.send_signal(signal.SIGSTOP)
        time.sleep(2)
        grader.send_signal(signal.SIGCONT)
        assert grader.communicate(b"late")[0] == b"started\nlate"
    assert grader.returncode == 0


@pytest.mark.parametrize("kind", ["memory", "shared-memory"])
def test_the_memory_limit(tmp_path, kind):
    assert grade(tmp_path, "memory: 64MB", kind, "16")["status"] == "passed"
    result = grade(tmp_path, "memory: 64MB", kind, "128")
    assert result["status"] == "failed"
    assert "of memory" in result["checks"][0]["message"]


@pytest.mark.parametrize(
    ("how", "outcome", "limit"),
    [
        ("threads", "memory-limit", "1024 threads"),
        ("large-file", "output-limit", "512 MiB"),
        ("many-files", "output-limit", "too many files"),
        pytest.param("launches", "output-limit", "250000", marks=pytest.mark.slow),
    ],
)
def test_other_limits_are_named(how, outcome, limit):
    seen = observe(how, flags=["--timeout", "60"])
    assert seen["outcome"] == outcome and limit in seen["reason"]


def test_any_bytes_pass_through_unchanged():
    data = bytes(range(256)) * 1000 + b"\x1f\xf5warp"
    assert warpgrade(*RUN[1:], EXCESS, "--", "echo", stdin=data, binary=True).stdout == b"started\n" + data


def test_at_a_terminal_output_comes_at_once_and_waiting_for_the_user_is_free():
    observe("status")
    main, terminal = pty.openpty()
    command = [*RUN, "--timeout", "0.3", EXCESS, "--", "echo"]
    with subprocess.Popen(command, env=environment(), stdin=terminal, stdout=terminal) as grader:
        try:
            assert select.select([main], [], [], 60)[0] and os.read(main, 100).startswith(b"started")
            time.sleep(0.8)
        finally:
            os.write(main, b"\x04")
    os.close(main)
    os.close(terminal)
    assert grader.returncode == 0


def test_a_kernel_that_finishes_blocks_goes_on_unless_the_rubric_sets_the_limit(tmp_path):
    answer = write(tmp_path / "answer.cu", EXCESS.read_text())
    write(tmp_path / "solution.cu", "int main() {}")
    rubric = "version: 1\nrun: {args: [many-blocks, %d]}\nchecks:\n  - {name: Ends, exit: 0}\n"

    def status(blocks, limits=""):
        result = check(answer, "--rubric", write(tmp_path / "slow.yaml", rubric % blocks + limits))
        return result["status"], result["checks"][0].get("message") or ""

    assert status(16_000)[0] == "passed"
    verdict, message = status(16_000, "limits: {instructions: 1000000}")
    assert verdict == "failed" and "never ends" not in message
    verdict, message = status(100_000_000)
    assert verdict == "ungraded" and "100000000 blocks" in message.replace(",", "")
