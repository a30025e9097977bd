"""Whole programs that lean on the executor. Most check themselves against their own host code."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from support import FIXTURES, ROOT, environment, run, warpgrade

FOLDER = FIXTURES / "executor"
SLOW = pytest.mark.slow


def assert_all_ok(name, *flags, device="cpu"):
    path = FOLDER / f"{name}.cu"
    seen = run(path, "--timeout", 120, *flags, device=device)
    assert seen["outcome"] == "exited", seen
    lines = seen["stdout"].splitlines()
    assert [line for line in lines if not line.endswith(": ok")] == []
    assert len(lines) == path.read_text().count("verdict(")
    assert [finding for finding in seen["findings"] if not finding["advice"]] == []


@pytest.mark.parametrize("name", ["language", "waiting", "groups", pytest.param("libraries", marks=SLOW)])
def test_program(name):
    assert_all_ok(name, "--profile", "h100")


@SLOW
@pytest.mark.parametrize("name", ["language", "waiting", "groups", "libraries"])
@pytest.mark.parametrize(
    "flags", [("--profile", "t4"), ("--profile", "l40s"), ("--nvcc-flag", "-G")], ids=" ".join
)
def test_program_built_otherwise(name, flags):
    assert_all_ok(name, *flags)


def stop(argument):
    flags = ("--device", "cpu", "--format", "json", "--instructions", 10**6)
    return json.loads(warpgrade("run", *flags, FOLDER / "stops.cu", "--", argument).stdout)


def test_an_endless_kernel_names_its_loop():
    seen = stop("endless")
    assert seen["outcome"] == "timeout"
    assert "never ends" in (FOLDER / seen["file"]).read_text().splitlines()[seen["line"] - 1]


def test_what_is_unknown_is_unsupported_only_when_it_runs():
    assert stop("unreached")["stdout"] == "cudaSuccess\n"
    seen = stop("unknown")
    assert seen["outcome"] == "unsupported"
    assert "%pm7" in seen["reason"]


@pytest.mark.parametrize(
    ("argument", "error", "kind", "words"),
    [
        ("percent", "cudaErrorIllegalAddress", "host-pointer", "asks for a value"),
        ("recurse", "cudaErrorIllegalAddress", "out-of-bounds", "out of stack"),
        ("call", "cudaErrorIllegalAddress", "host-pointer", "not to a device function"),
        ("trap", "cudaErrorLaunchFailure", "assert", "with a trap"),
    ],
)
def test_a_fault_is_returned_and_explained(argument, error, kind, words):
    seen = stop(argument)
    assert seen["stdout"] == error + "\n"
    assert [finding["kind"] for finding in seen["findings"]] == [kind]
    assert words in seen["findings"][0]["message"]


def device_threads(pid):
    """How many the CPU device has, among the descendants of a process."""
    tasks = list(Path(f"/proc/{pid}/task").iterdir())
    if Path(f"/proc/{pid}/comm").read_text().startswith("warpgrade-devic"):
        return len(tasks)
    return sum(device_threads(child) for task in tasks for child in (task / "children").read_text().split())


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_a_race_is_told_alike_on_one_core_and_on_two():
    told = []
    for count in (1, 2):
        cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:count]))
        command = ["taskset", "-c", cores, ROOT / "build/warpgrade", "run", "--device", "cpu"]
        command += [FOLDER / "large.cu", "--", "race"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen(command, env=environment(), text=True, **pipes) as process:
            result = process.stdout.readline()
            assert device_threads(process.pid) == count
            told.append((result, *process.communicate("\n")))
    assert "race" in "".join(told[0])
    assert told[0] == told[1]


def test_repeats_are_skipped_only_while_nothing_changes():
    skipping, measured = (run(FOLDER / "large.cu", *flags, "--", "changes") for flags in ((), ("--metrics",)))
    assert len(set(skipping["stdout"].split())) == 6
    for key in ("outcome", "stdout", "findings", "instructions"):
        assert skipping[key] == measured[key]


@SLOW
def test_skipped_repeats_count_towards_a_limit_but_not_the_cap():
    seen = run(FOLDER / "large.cu", "--", "benchmark")
    assert (seen["outcome"], seen["instructions"] > 30 * 10**9) == ("exited", True)
    seen = run(FOLDER / "large.cu", "--instructions", 10**8, "--", "benchmark")
    assert (seen["outcome"], round(seen["instructions"], -5)) == ("timeout", 10**8)
