#!/usr/bin/env python3
"""Compares `warpgrade batch` of a project with the project's own build after touching the student's file.

The project has a driver and a support library of 19 files. Times are of the processor. warpgrade's begin with an
empty cache, and include running and judging each answer. The build's own include no run.
"""

import argparse
import csv
import json
import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
WARPGRADE = str(ROOT / "build" / "warpgrade")
PARTS = range(19)

ANSWER = """#include "lab.h"
__device__ int student_{number} = 7;
__global__ void fill(int *values) {{ values[threadIdx.x] = student_{number}; }}
void solve(int *values) {{ fill<<<1, 32>>>(values); }}
"""
PART = "#include <string>\nstd::string part_{number}(int value) {{ return std::to_string(value); }}\n"
MAIN = """#include <cuda_runtime.h>
#include <iostream>
#include "lab.h"
std::string part_0(int value);
int main()
{
    int *values, last;
    cudaMalloc(&values, 32 * sizeof(int));
    solve(values);
    cudaMemcpy(&last, values + 31, sizeof last, cudaMemcpyDeviceToHost);
    std::cout << part_0(last) << "\\n";
}
"""
MAKEFILE = """out/lab: main.o lab.o libsupport.a
\tmkdir -p out && nvcc -arch=sm_89 $^ -o $@
libsupport.a: $(patsubst %.cpp,%.o,$(wildcard support/*.cpp))
\tar rcs $@ $^
%.o: %.cpp
\tnvcc -O2 -c $< -o $@
%.o: %.cu
\tnvcc -O2 -arch=sm_89 -c $< -o $@
"""
CMAKE = """cmake_minimum_required(VERSION 3.18)
set(CMAKE_CUDA_ARCHITECTURES 89)
project(lab CXX CUDA)
file(GLOB parts support/*.cpp)
add_library(support ${parts})
add_executable(lab main.cpp lab.cu)
target_include_directories(lab PRIVATE ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(lab support)
"""
# The build script, the whole command, and the command that a student repeats.
BUILDS = {
    "make": ("Makefile", MAKEFILE, "make", "make"),
    "cmake": ("CMakeLists.txt", CMAKE, "cmake -B out && cmake --build out", "make -C out"),
}


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def seconds_of(command: str, folder: Path, environment: dict[str, str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, shell=True, cwd=folder, env=environment, check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare(folder: Path, build: str, students: int, tools: Path) -> None:
    script_name, script, command, repeated = BUILDS[build]
    handout = folder / "course/rubrics/lab"
    write(handout / script_name, script)
    write(handout / "lab.h", "void solve(int *values);\n")
    write(handout / "main.cpp", MAIN)
    for number in PARTS:
        write(handout / f"support/part_{number}.cpp", PART.format(number=number))
    keys = json.dumps({"provided": ".", "command": command, "program": "out/lab"})
    checks = "[{name: Fills, output: {lines: ['7']}}]"
    write(folder / "course/rubrics/lab.yaml", f"version: 1\nbuild: {keys}\nchecks: {checks}\n")
    environment = {
        **os.environ,
        "PATH": f"{tools}:{os.environ['PATH']}",
        "XDG_CACHE_HOME": str(folder),
        "XDG_STATE_HOME": str(folder),
    }

    own = shutil.copytree(handout, folder / "own")
    own_times = []
    for number in range(6):
        write(own / "lab.cu", ANSWER.format(number=number))
        own_times.append(seconds_of(repeated if number else command, own, environment))

    def batch(name: str, numbers: range) -> float:
        for number in numbers:
            write(folder / f"{name}/student{number:03}/lab.cu", ANSWER.format(number=number))
        flags = f"--device cpu --course course --exercise lab --out {name}-out"
        seconds = seconds_of(f"{WARPGRADE} batch {name} {flags}", folder, environment)
        with open(folder / f"{name}-out/grades.csv", encoding="utf-8-sig") as grades:
            assert [row["status"] for row in csv.DictReader(grades)] == ["passed"] * len(numbers)
        return seconds

    first, rest = batch("first", range(1)), batch("rest", range(1, students))
    each, whole, touched = rest / (students - 1), (first + rest) / students, median(own_times[1:])
    print(f"{build}: its own build takes {own_times[0]:.2f} s, and {touched:.2f} s after a touch")
    print(f"  each student after the first  {each:.2f} s, {each / touched:.2f} times that")
    print(f"  all {students}, with the shared part  {whole:.2f} s each, {whole / touched:.2f} times that")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=30)
    options = parser.parse_args()
    nvcc = json.loads(subprocess.check_output([WARPGRADE, "doctor", "--format", "json"]))["nvcc"]
    for build in BUILDS:
        if not shutil.which(build):
            print(f"{build}: not installed")
            continue
        with tempfile.TemporaryDirectory() as name:
            compare(Path(name), build, options.students, Path(nvcc).parent)


if __name__ == "__main__":
    main()
