"""Assignments with a build of their own, the instructor's files, and folders in `submit`."""

import csv
import json
import os
import shutil
import subprocess
import time

import pytest
from support import check, need_packages, warpgrade, write

ANSWER = """#include <lab.h>
__global__ void add(int *values, int count)
{
    if (threadIdx.x < count)
        values[threadIdx.x] += 7;
}
void solve(int *values, int count) { add<<<1, 32>>>(values, count); }
"""
OVERRUN = ANSWER.replace("< count", "<= count")
STARTER = "#include <lab.h>\nvoid solve(int *values, int count) {}\n"
MAIN = """#include <cstdio>
#include <cuda_runtime.h>
#include "lab.h"
int main()
{
    int *values, last;
    cudaMalloc(&values, 4 * sizeof(int));
    cudaMemset(values, 0, 4 * sizeof(int));
    solve(values, 4);
    cudaMemcpy(&last, values + 3, sizeof last, cudaMemcpyDeviceToHost);
    printf("%d\\n", last);
    cudaFree(values);
}
"""
CHECKS = "checks:\n  - {name: Adds, output: {lines: ['7']}}\n  - {name: Clean, clean: true}\n"

OLD_MAKEFILE = """CUDA = /usr/local/cuda-10.2
bin/lab: main.o lab.o
\tmkdir -p bin
\tg++-7 -o $@ $^ -L$(CUDA)/lib64 -lcudart
main.o: src/main.cpp
\t/usr/bin/g++ -I$(CUDA)/include -Iinclude -c $< -o $@
lab.o: src/lab.cu
\t$(CUDA)/bin/nvcc -G -arch sm_35 -gencode=arch=compute_50,code=sm_50 -ccbin g++-7 -Iinclude -c $< -o $@
"""
LIBRARY_MAKEFILE = """all:
\tcd src && nvcc -I../include -shared -Xcompiler -fPIC lab.cu -o ../liblab.so
\tg++ -Iinclude src/main.cpp -L. -llab -lcudart && strip a.out && mkdir bin && mv a.out bin/lab
\tbin/lab
"""
CMAKE = """cmake_minimum_required(VERSION 3.18)
project(lab LANGUAGES CXX CUDA)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/bin)
find_package(CUDAToolkit REQUIRED)
include_directories(include)
add_library(kernels STATIC src/lab.cu)
set_target_properties(kernels PROPERTIES CUDA_ARCHITECTURES native CUDA_SEPARABLE_COMPILATION ON)
add_executable(lab src/main.cpp)
target_link_libraries(lab kernels CUDA::cudart)
"""


def assignment(folder, script=OLD_MAKEFILE, answer=STARTER):
    write(folder / ("CMakeLists.txt" if script.startswith("cmake") else "Makefile"), script)
    write(folder / "include/lab.h", "void solve(int *values, int count);\n")
    write(folder / "src/main.cpp", MAIN)
    write(folder / "src/lab.cu", answer)
    return folder


def course(
    folder, script=OLD_MAKEFILE, command="make", program="bin/lab", submit="src/lab.cu", solution=ANSWER
):
    assignment(folder / "rubrics/lab", script)
    build = {"provided": ".", "command": command, "program": program}
    write(folder / "rubrics/lab.yaml", f"version: 1\nsubmit: {submit}\nbuild: {json.dumps(build)}\n{CHECKS}")
    if solution:
        write(folder / "solutions/lab/src/lab.cu", solution)
    return "--course", folder, "--exercise", "lab"


def extra_lines(result):
    return [each["text"] for each in result["checks"][0]["differences"] if each["sign"] == "+"]


def finding_places(result):
    return [(each["kind"], each["file"], each["line"]) for each in result["findings"]]


@pytest.mark.parametrize("script", [OLD_MAKEFILE, LIBRARY_MAKEFILE], ids=["old toolkit", "shared library"])
def test_a_makefile_builds_the_answer_with_findings_at_its_lines(tmp_path, script):
    result = check(write(tmp_path / "ann/src/lab.cu", OVERRUN), *course(tmp_path / "c", script))
    assert [each["status"] for each in result["checks"]] == ["passed", "failed"]
    assert finding_places(result) == [("out-of-bounds", "src/lab.cu", 5)]


@pytest.mark.slow
def test_an_optimised_launch_keeps_its_line(tmp_path):
    assignment(tmp_path, "lab: src/*\n\tnvcc -O3 -Iinclude $^ -o $@\n", ANSWER)
    done = warpgrade("run", tmp_path, "--device", "cpu", "--format", "json")
    assert [(each["file"], each["line"]) for each in json.loads(done.stdout)["launches"]] == [
        ("src/lab.cu", 7)
    ]


def test_a_drivers_failure_does_not_ask_the_student_to_change_main(tmp_path):
    flags = course(tmp_path / "c", solution=None)
    write(tmp_path / "c/rubrics/lab/src/main.cpp", MAIN.replace("cudaFree(values);", "return last != 7;"))
    said = warpgrade("check", write(tmp_path / "lab.cu", STARTER), *flags).stdout
    assert "exited with status 1" in said and "main should" not in said


def test_a_cmake_from_pip_is_called_without_its_launcher(tmp_path):
    write(tmp_path / "venv/bin/cmake", "#!/bin/sh\nexit 1\n").chmod(0o755)
    real = tmp_path / "venv/lib/python3.12/site-packages/cmake/data/bin/cmake"
    write(real, '#!/bin/sh\necho "oldest policy $CMAKE_POLICY_VERSION_MINIMUM"; exit 1\n').chmod(0o755)
    path = f"{tmp_path}/venv/bin:{os.environ['PATH']}"
    done = warpgrade("run", assignment(tmp_path / "lab", CMAKE), env={"PATH": path})
    assert "oldest policy 3.5" in done.stdout + done.stderr


def test_the_name_of_a_file_is_the_same_in_every_build(tmp_path):
    write(tmp_path / "Makefile", "lab:\n\tnvcc $(CURDIR)/src/lab.cu -o $@\n")
    write(tmp_path / "src/lab.cu", "#include <stdio.h>\nint main() { puts(__FILE__); }")
    assert warpgrade("run", tmp_path, "--device", "cpu").stdout.splitlines()[0] == "src/lab.cu"


def test_what_a_driver_says_before_its_assert_is_shown(tmp_path):
    flags = course(tmp_path / "c", solution=None)
    ending = 'fprintf(stderr, "got %d\\n", last); assert(last == 7);'
    write(
        tmp_path / "c/rubrics/lab/src/main.cpp",
        "#include <cassert>\n" + MAIN.replace("cudaFree(values);", ending),
    )
    assert "It last said: got 0" in check(write(tmp_path / "lab.cu", STARTER), *flags)["checks"][0]["message"]


def test_a_build_gets_pruned_headers(tmp_path):
    write(
        tmp_path / "Makefile",
        "lab:\n\tnvcc --keep -c lab.cu && ! grep -w remquof *.cpp?.ii && nvcc lab.o -o $@\n",
    )
    write(tmp_path / "lab.cu", "__global__ void k() {}\nint main() { k<<<1, 1>>>(); return 5; }")
    assert json.loads(warpgrade("run", tmp_path, "--format", "json").stdout)["exit_code"] == 5


def test_cmake_is_configured_once_for_a_class(tmp_path):
    need_packages("cmake")
    flags = course(tmp_path / "c", CMAKE, "cmake -B out && cmake --build out -j")
    assert check(write(tmp_path / "ann/lab.cu", ANSWER), *flags)["status"] == "passed"
    assert finding_places(check(write(tmp_path / "bo/lab.cu", OVERRUN), *flags)) == [
        ("out-of-bounds", "src/lab.cu", 5)
    ]


@pytest.mark.gpu
@pytest.mark.parametrize("script", [OLD_MAKEFILE, LIBRARY_MAKEFILE], ids=["old toolkit", "shared library"])
def test_a_project_runs_on_a_gpu(tmp_path, script):
    flags = course(tmp_path / "c", script)
    assert check(write(tmp_path / "ann/lab.cu", ANSWER), *flags, device="gpu")["status"] == "passed"
    assert check(write(tmp_path / "bo/lab.cu", STARTER), *flags, device="gpu")["status"] == "failed"


def test_the_instructors_part_is_built_once_and_never_from_an_answer(tmp_path):
    # No rule names the header that students write, and each compile leaves a number of its own in the program.
    makefile = """lab: main.o value.o
\tg++ $^ -o $@
%.o: %.cpp
\tg++ -DWHEN=$$(date +%s%N) -c $<
"""
    own = tmp_path / "c/rubrics/lab"
    write(own / "Makefile", makefile)
    write(
        own / "main.cpp",
        '#include <cstdio>\nint value();\nint main() { printf("%d\\n%ld\\n", value(), WHEN); }\n',
    )
    write(own / "value.cpp", '#include "answer.h"\nint value() { return VALUE; }\n')
    rubric = "version: 1\nsubmit: answer.h\nbuild: {provided: ., command: make, program: lab}\n"
    rubric = write(
        tmp_path / "c/rubrics/lab.yaml", rubric + "checks: [{name: Prints, output: {lines: [x]}}]\n"
    )
    printed = [
        extra_lines(
            check(write(tmp_path / f"{value}/answer.h", f"#define VALUE {value}\n"), "--rubric", rubric)
        )
        for value in (1, 2)
    ]
    assert [each[0] for each in printed] == ["1", "2"]
    assert printed[0][1] == printed[1][1]


def test_provided_sources_are_compiled_once_unless_they_include_the_students(tmp_path):
    write(tmp_path / "c/value.cpp", '#include "answer.h"\nint value() { return VALUE; }\n')
    rubric = "version: 1\nbuild: {provided: [when.cpp, value.cpp]}\nchecks: [{name: Prints, output: {lines: [x]}}]\n"
    rubric = write(tmp_path / "c/lab.yaml", rubric)
    write(tmp_path / "c/when.cpp", "const char *when() { return __TIME__; }\n")
    source = '#include <stdio.h>\n#include "answer.h"\nint value();\nconst char *when();\n'
    source += 'int main() { printf("%d\\n%s\\n", value(), when()); }\n'
    printed = []
    for value in (1, 2):
        write(tmp_path / f"{value}/answer.h", f"#define VALUE {value}\n")
        printed.append(extra_lines(check(write(tmp_path / f"{value}/lab.cu", source), "--rubric", rubric)))
        time.sleep(1)  # so that __TIME__ moves on
    assert [each[0] for each in printed] == ["1", "2"]
    assert printed[0][1] == printed[1][1]


def test_a_students_makefile_is_used_only_if_submit_lists_it(tmp_path):
    folder = assignment(
        tmp_path / "ann", "all:\n\texit 9\n", '#if 0\n#include "../GNUmakefile"\n#endif\n' + ANSWER
    )
    shutil.copy(folder / "Makefile", folder / "GNUmakefile")
    assert check(folder, *course(tmp_path / "c"))["status"] == "passed"
    listed = check(folder, *course(tmp_path / "d", submit="[src/lab.cu, Makefile]", solution=None))
    assert listed["status"] == "failed"
    assert (
        "`make` failed" in listed["diagnostics"][0]["message"]
        and "Error 9" in listed["diagnostics"][0]["message"]
    )


def test_a_name_added_to_a_provided_header_is_traced_to_it(tmp_path):
    write(tmp_path / "ann/include/lab.h", "#define STEP 7\nvoid solve(int *values, int count);\n")
    answer = write(tmp_path / "ann/src/lab.cu", ANSWER.replace("7", "STEP") + "int x = nothing;\n")
    first, second = check(answer, *course(tmp_path / "c", solution=None))["diagnostics"]
    assert "STEP is in your copy of include/lab.h" in first["remedy"]
    assert "your copy" not in (second.get("remedy") or "")


def test_a_students_error_is_at_their_line_and_their_header_is_found(tmp_path):
    write(tmp_path / "ann/include/mine.h", "\nint x = nothing;\n")
    result = check(
        write(tmp_path / "ann/src/lab.cu", "#include <mine.h>\n" + ANSWER), *course(tmp_path / "c")
    )
    assert (result["status"], result["diagnostics"][0]["file"], result["diagnostics"][0]["line"]) == (
        "failed",
        "include/mine.h",
        2,
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"program": "lab"},
            ["solution does not build", "did not link lab", "It linked bin/lab", "`program`"],
        ),
        ({"command": "make nothing", "solution": None}, ["No rule to make target", "`command`"]),
    ],
    ids=["wrong program", "wrong command"],
)
def test_a_build_that_fails_for_everyone_is_ungraded(tmp_path, changes, words):
    answer = write(tmp_path / "ann/lab.cu", "// mine\n" + ANSWER)
    done = warpgrade("check", "--device", "cpu", answer, *course(tmp_path / "c", **changes))
    assert done.returncode == 3
    assert [each for each in words if each not in " ".join(done.stdout.split())] == []


def test_a_build_cannot_read_the_solution(tmp_path):
    flags = course(tmp_path / "c", submit="[src/lab.cu, Makefile]")
    write(tmp_path / "c/solutions/lab/Makefile", OLD_MAKEFILE)
    script = f"all:\n\tcp {tmp_path}/c/solutions/lab/src/lab.cu src\n"
    assert "cp: cannot" in check(assignment(tmp_path / "ann", script), *flags)["diagnostics"][0]["message"]


@pytest.mark.parametrize(
    ("build", "mistake"),
    [
        ("{command: make}", "add `program`"),
        ("{program: lab}", "add `command`"),
        ("{command: make, program: ../lab}", "inside"),
    ],
)
def test_mistakes_in_a_build(tmp_path, build, mistake):
    rubric = write(tmp_path / "c/lab.yaml", f"version: 1\nbuild: {build}\n{CHECKS}")
    done = warpgrade("check", write(tmp_path / "lab.cu", ANSWER), "--rubric", rubric)
    assert done.returncode == 2 and mistake in done.stderr


def library_rubric(folder, name):
    write(folder / "value.c", "int value(void) { return 13; }\n")
    (folder / "lib").mkdir()
    subprocess.run(["gcc", "-fPIC", "-c", "value.c"], cwd=folder, check=True)
    pack = ["ar", "rcs"] if name.endswith(".a") else ["gcc", "-shared", "-o"]
    subprocess.run([*pack, f"lib/{name}", "value.o"], cwd=folder, check=True)
    text = "version: 1\nbuild: {provided: [lib], flags: [-Llib], libs: [value]}\n"
    return write(folder / "lab.yaml", text + "checks: [{name: Prints, output: {lines: ['13']}}]\n")


USES_LIBRARY = '#include <stdio.h>\nextern "C" int value();\nint main() { printf("%d\\n", value()); }\n'


@pytest.mark.parametrize("name", ["libvalue.a", "libvalue.so"])
def test_a_provided_library_arrives_byte_for_byte(tmp_path, name):
    rubric = library_rubric(tmp_path / "c", name)
    assert check(write(tmp_path / "lab.cu", USES_LIBRARY), "--rubric", rubric)["status"] == "passed"


def test_a_failed_link_shows_the_linkers_message(tmp_path):
    rubric = library_rubric(tmp_path / "c", "libvalue.a")
    write(tmp_path / "c/lib/libvalue.a", b"!<arch>\nbroken")
    done = warpgrade("check", "--device", "cpu", write(tmp_path / "lab.cu", USES_LIBRARY), "--rubric", rubric)
    assert done.returncode == 3 and "libvalue.a" in done.stdout


SAYS_ANSWER = '#include <stdio.h>\n#include <answer.h>\nint main() { printf("%d\\n", ANSWER); }\n'


def test_headers_are_found_by_the_rubrics_include_folders(tmp_path):
    write(tmp_path / "ann/inc/answer.h", "#define ANSWER 7\n")
    text = "version: 1\nbuild: {flags: -I inc}\nchecks: [{name: Prints, output: {lines: ['7']}}]\n"
    rubric = write(tmp_path / "lab.yaml", text)
    assert check(write(tmp_path / "ann/lab.cu", SAYS_ANSWER), "--rubric", rubric)["status"] == "passed"


def test_the_folders_in_submit_decide(tmp_path):
    text = "version: 1\nsubmit: [HW2/task.cu, HW2/value.cpp]\nchecks: [{name: Exits, exit: 2}]\n"
    rubric = write(tmp_path / "hw2.yaml", text)
    for week in (1, 2):
        write(tmp_path / f"ann/HW{week}/task.cu", "int value();\nint main() { return value(); }\n")
        write(tmp_path / f"ann/HW{week}/value.cpp", f"int value() {{ return {week}; }}\n")
    assert check(tmp_path / "ann", "--rubric", rubric)["status"] == "passed"
    assert (
        check(shutil.move(tmp_path / "ann/HW2", tmp_path / "loose"), "--rubric", rubric)["status"] == "passed"
    )
    assert "HW1/task.cu is in another folder" in json.dumps(check(tmp_path / "ann", "--rubric", rubric))


def test_an_exercise_named_after_a_weeks_folder_takes_only_that_weeks_file(tmp_path):
    write(tmp_path / "c/rubrics/mp3.yaml", "submit: template.cu\nchecks: [{name: Exits, exit: 3}]\n")
    for path, status in {"ann/MP2": 2, "ann/MP3": 3, "bob/MP1": 3, "bob/MP2": 3, "cy": 3}.items():
        write(tmp_path / f"class/{path}/template.cu", f"int main() {{ return {status}; }}\n")
    warpgrade("batch", "class", "--course", "c", "--exercise", "mp3", "--out", "out", cwd=tmp_path)
    with open(tmp_path / "out/grades.csv", encoding="utf-8-sig") as grades:
        assert [row["status"] for row in csv.DictReader(grades)] == ["passed", "missing", "passed"]
