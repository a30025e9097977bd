"""Buffers and files that are too large to hold in memory."""

import json
import os
import subprocess
import time

import pytest
from support import WARPGRADE, environment, write

PROGRAM = """#include <stdio.h>
#include <stdlib.h>
__global__ void finish(int *values, size_t count) { values[count - 1] = LAST; }
int main(int, char **argv) {
    size_t bytes = (size_t)atoi(argv[1]) << 20;
    int *values;
    cudaMalloc(&values, bytes);
    cudaMemset(values, 1, bytes);
    finish<<<1, 1>>>(values, bytes / sizeof(int));
    cudaFree(values);
    static char block[1 << 20];
    FILE *file = fopen("out.bin", "wb");
    for (size_t done = 0; done < bytes; done += sizeof block) {
        block[sizeof block - 1] = done + sizeof block == bytes ? LAST : 0;
        fwrite(block, 1, sizeof block, file);
    }
    return fclose(file);
}
"""
RUBRIC = """version: 1
run: {args: [%d]}
limits: {time: 60s}
checks:
  - {name: Buffer, buffer: {kernel: finish, arg: 0, type: int}}
  - {name: File, output: {path: out.bin, same_as: solution}}
"""


def grade(folder, last):
    """The verdicts, and the most memory that warpgrade's own process held."""
    answer = write(folder / "answer.cu", PROGRAM.replace("LAST", last))
    command = [
        WARPGRADE,
        "check",
        "--device",
        "cpu",
        "--format",
        "json",
        "--rubric",
        folder / "large.yaml",
        answer,
    ]
    peak = 0
    with subprocess.Popen(
        command, env=environment(XDG_CACHE_HOME=folder / "cache"), stdout=subprocess.PIPE
    ) as grader:
        while not os.waitid(os.P_PID, grader.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
            with open(f"/proc/{grader.pid}/status") as status:
                peak = max([peak, *(int(line.split()[1]) for line in status if line.startswith("VmHWM"))])
            time.sleep(0.01)
        return [each["status"] for each in json.load(grader.stdout)["checks"]], peak / 1024


@pytest.mark.parametrize("mebibytes", [80, pytest.param(1024, marks=pytest.mark.slow)])
def test_the_last_element_counts_and_memory_stays_small(tmp_path, mebibytes):
    write(tmp_path / "large.yaml", RUBRIC % mebibytes)
    write(tmp_path / "solution.cu", PROGRAM.replace("LAST", "7"))
    for last, verdict in [("3 + 4", "passed"), ("8", "failed")]:
        verdicts, peak = grade(tmp_path, f"({last})")
        assert verdicts == [verdict, verdict]
        assert 0 < peak < 64
