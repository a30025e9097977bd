"""What `run` takes and says, besides findings and limits."""

import os
import pty
import re
import select
import subprocess

import pytest
from support import FIXTURES, WARPGRADE, environment, run, warpgrade, write

EXCESS = FIXTURES / "limits/excess.cu"


def test_tmpfile_works_and_leaves_nothing():
    seen = run(EXCESS, "--", "tmpfile")
    assert (seen["exit_code"], seen["notes"]) == (0, [])


def test_popen_finds_no_command():
    assert run(EXCESS, "--", "popen")["exit_code"] == 127


def test_a_written_file_is_kept_or_named(tmp_path):
    write(tmp_path / "given.txt", "as it was")
    arguments = ["--", "writes", "given.txt", "new.txt"]
    [note] = run(EXCESS, *arguments, cwd=tmp_path)["notes"]
    assert "new.txt" in note and "--keep-files" in note and "given.txt" not in note
    assert run(EXCESS, "--keep-files", "kept", *arguments, cwd=tmp_path)["notes"] == []
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["new.txt"]


@pytest.mark.parametrize(
    ("flags", "profile", "exact"),
    [(["-arch=sm_89"], "l40s", True), (["-arch", "compute_75"], "t4", True), (["-arch=sm_72"], "t4", False)],
)
def test_arch_picks_the_profile(flags, profile, exact):
    seen = run(EXCESS, *flags, "--", "status")
    assert seen["device"]["profile"] == profile
    assert (seen["notes"] == []) == exact


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-arch=ampere"], "such as sm_89"),
        (["--schedule", "backward"], "forward, reversed or shuffled"),
        (["--schedule", "reversed", "--device", "gpu"], "needs the CPU device"),
    ],
)
def test_a_bad_flag_is_explained(flags, words):
    done = warpgrade("run", *flags, EXCESS)
    assert done.returncode == 2 and words in done.stderr


def test_a_folder_is_built_and_run_with_its_library_and_data(tmp_path):
    write(tmp_path / "lab/twice.cpp", "int twice(int x) { return 2 * x; }\n")
    write(tmp_path / "lab/data/n.txt", "21")
    write(
        tmp_path / "lab/lab.cu",
        """#include <stdio.h>
int twice(int);
__global__ void say(int n) { printf("%d\\n", n); }
int main() {
    int n = 0;
    fscanf(fopen("data/n.txt", "r"), "%d", &n);
    say<<<1, 1>>>(twice(n));
    return cudaDeviceSynchronize();
}
""",
    )
    recipe = "g++ -shared -fPIC twice.cpp -o libtwice.so && nvcc lab.cu -L. -ltwice -o lab"
    write(tmp_path / "lab/Makefile", f"lab:\n\t{recipe}\n")
    seen = run(tmp_path / "lab")
    assert (seen["stdout"], seen["notes"]) == ("42\n", []), seen


def test_a_long_launch_has_a_bar_on_a_terminal():
    main, terminal = pty.openpty()
    command = [WARPGRADE, "run", "--device", "cpu", EXCESS, "--", "many-blocks", "3000000"]
    shown = b""
    with subprocess.Popen(
        command, env=environment(TERM="xterm"), stdin=subprocess.DEVNULL, stdout=terminal, stderr=terminal
    ) as grader:
        while b" left" not in shown and select.select([main], [], [], 60)[0]:
            shown += os.read(main, 1000)
        grader.kill()
    os.close(main)
    os.close(terminal)
    assert re.search(rb"\[[#.]+\] \d+/3000000 blocks, about \d+ (s|min) left", shown), shown


def test_time_needs_a_gpu():
    done = warpgrade("run", "--time", "--device", "cpu", EXCESS)
    assert done.returncode == 3 and "--metrics" in done.stderr
