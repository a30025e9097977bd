"""new on a whole assignment, and what start, verify and export student then do with it."""

import json
import subprocess

import pytest
from support import check, warpgrade, write

KERNEL = """#include "lab.h"
__global__ void twice(int *v, int n) { int i = blockIdx.x * 64 + threadIdx.x; if (i < n) v[i] *= 2; }
void solve(int *v, int n) { twice<<<(n + 63) / 64, 64>>>(v, n); }
"""
DRIVER = """#include <cuda_runtime.h>
#include <stdio.h>
#include "lab.h"
int main(int count, char **arguments) {
    FILE *in = count > 1 ? fopen(arguments[1], "r") : stdin;
    int n, *v, sum = 0;
    if (!in || fscanf(in, "%d", &n) != 1) return 1;
    cudaMallocManaged(&v, n * sizeof *v);
    for (int i = 0; i < n; i++) v[i] = i;
    solve(v, n);
    cudaDeviceSynchronize();
    for (int i = 0; i < n; i++) sum += v[i];
    printf("sum %d\\n", sum);
}
"""
MAKEFILE = "bin/lab: src/kernel.cu src/main.cpp\n\tmkdir -p bin\n\tnvcc -Iinclude $^ -o $@\n"


def run_in(folder, *arguments):
    return warpgrade(*arguments, cwd=folder, env={"XDG_STATE_HOME": folder / "state"})


def new(folder, *arguments):
    return run_in(folder, "new", "lab", "--course", "course", "--device", "cpu", *arguments)


def assignment(folder, **more):
    files = {"src/kernel.cu": KERNEL, "src/main.cpp": DRIVER, "include/lab.h": "void solve(int *, int);\n"}
    files |= {"data/2/n.txt": "40", "data/10/n.txt": "100", **more}
    for name, text in files.items():
        write(folder / name, text)


def test_a_makefile_assignment_goes_from_new_to_a_students_grade(tmp_path):
    assignment(tmp_path / "hw", Makefile=MAKEFILE)
    flags = ("--from", "hw", "--submit", "src/kernel.cu", "--datasets", "data", "--", "{dataset}/n.txt")
    done = new(tmp_path, *flags)
    assert done.returncode == 0, done.stderr
    assert "command: make\n  program: bin/lab" in done.stdout
    assert done.stdout.index("args: [data/2/n.txt]") < done.stdout.index("args: [data/10/n.txt]")
    assert run_in(tmp_path, "export", "student", "handout", "--course", "course").returncode == 0
    assert subprocess.run(["grep", "-rqF", "*= 2", tmp_path / "handout"]).returncode == 1

    started = run_in(tmp_path, "start", "lab", "--course", "handout")
    assert "warpgrade check lab/src/kernel.cu --exercise lab --course handout" in started.stdout
    assert (tmp_path / "lab" / "Makefile").read_text() == MAKEFILE

    def score(text):
        write(tmp_path / "lab" / "src" / "kernel.cu", text)
        result = json.loads(run_in(tmp_path, "check", "--course", "handout", "--format", "json").stdout)
        return result["score"], result["max_score"]

    assert score(
        KERNEL.replace("twice", "mine")
        .replace("(v, n); }", '(v, n); puts("hi"); }')
        .replace("#include", "#include <stdio.h>\n#include")
    ) == (4, 4)
    assert score(KERNEL.replace("(n + 63) / 64", "1")) == (1.5, 4)


def test_sources_in_folders_get_a_command_and_cases_get_rows(tmp_path):
    assignment(tmp_path, **{"include/kernel.h": ""})
    done = new(tmp_path, "--from", ".", "--case", "< data/2/n.txt", "--case", "data/10/n.txt")
    assert done.returncode == 0, done.stderr
    assert "Students hand in src/kernel.cu" in done.stdout
    assert "built with your copy of include/kernel.h" in done.stdout
    assert "{stdin: {file: data/2/n.txt}}" in done.stdout
    assert "lab  ok" in done.stdout


@pytest.mark.slow
def test_a_folder_after_submit_stands_for_its_sources(tmp_path):
    assignment(tmp_path / "hw", Makefile=MAKEFILE)
    flags = ("--from", "hw", "--submit", "include/", "src/kernel.cu", "--case", "data/2/n.txt")
    done = new(tmp_path, *flags)
    assert "submit: [include/lab.h, src/kernel.cu]" in done.stdout, done.stderr
    assert "lab  ok" in done.stdout


def test_several_files_and_flags(tmp_path):
    write(
        tmp_path / "k.cu",
        '#include <stdio.h>\n__global__ void k() { printf("%d\\n", N); }\nvoid go() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }',
    )
    write(tmp_path / "main.cpp", "void go(); int main() { go(); }")
    assert "name them all after --from" in new(tmp_path, "--from", "k.cu", "--nvcc-flag", "-DN=7").stderr
    done = new(tmp_path, "--from", "k.cu", "main.cpp", "--nvcc-flag", "-DN=7")
    assert "provided: [main.cpp]\n  flags: ['-DN=7']" in done.stdout, done.stderr
    assert (
        check(tmp_path / "k.cu", "--exercise", "lab", "--course", tmp_path / "course")["status"] == "passed"
    )


def notebook(*cells):
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "code", "source": cell} for cell in cells]})


def test_a_notebook_is_a_solution_and_an_answer(tmp_path):
    cell = '%%writefile hello.cu\n#include <stdio.h>\n__global__ void k() { printf("7\\n"); }\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }'
    solution = write(tmp_path / "week 1.ipynb", notebook("!nvcc --version", cell.replace("7", "6"), cell))
    done = new(tmp_path, "--from", solution)
    assert done.returncode == 0, done.stderr
    assert "TODO" in (tmp_path / "course" / "exercises" / "lab" / "hello.cu").read_text()
    flags = ("--exercise", "lab", "--course", tmp_path / "course")
    assert check(solution, *flags)["status"] == "passed"
    assert check(write(solution, notebook(cell, cell.replace("7", "6"))), *flags)["status"] == "failed"


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("--submit", "src/kernal.cu"), "Did you mean src/kernel.cu?"),
        (("--case", "'open"), "quote that is not closed"),
        (("--datasets", "missing"), "there is no folder missing"),
        (("--nvcc-flag", "-O3"), "Put them in the command"),
        (("--starter", "hw/data"), "src/kernel.cu"),
        (("--build", "false"), "The build was `false`"),
    ],
)
def test_a_bad_request_names_its_cause_and_writes_nothing(tmp_path, arguments, message):
    assignment(tmp_path / "hw", Makefile=MAKEFILE)
    done = new(tmp_path, "--from", "hw", *arguments)
    assert done.returncode == (3 if "--build" in arguments else 2)
    assert message in done.stderr
    assert not list((tmp_path / "course").iterdir())
