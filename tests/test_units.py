"""Runs each cmocka program in tests/unit."""

import os
import subprocess

import pytest
from support import ROOT, environment

FOLDER = ROOT / os.environ.get("UNIT_TEST_FOLDER", "build/tests")


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "tests/unit").glob("*_test.c")))
def test_unit(name):
    done = subprocess.run([FOLDER / name], cwd=ROOT, env=environment(), capture_output=True, timeout=600)
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")


@pytest.mark.slow
def test_threads_under_thread_sanitizer():
    program = "build/threads/tests/executor_equivalence_test"
    flags = ["BUILD=build/threads", "CFLAGS=-O1 -g1", "SANITIZE=-fsanitize=thread"]
    subprocess.run(["make", "-s", f"-j{os.cpu_count()}", *flags, program], cwd=ROOT, check=True)
    # Older sanitizers cannot place their shadow memory among the addresses that newer kernels draw.
    command = ["setarch", "-R", "env", "PROGRAMS=40", program]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, timeout=1800)
    assert done.returncode == 0, done.stderr.decode(errors="replace")
