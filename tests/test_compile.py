"""Compiling: nvcc's verdict by either way, its errors in a beginner's words, and our own faults."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support import SAMPLES, WARPGRADE, check, environment, run, warpgrade, write

HELLO = '__global__ void k() { printf("hi\\n"); }\nint main() { k<<<1, 1>>>(); return cudaDeviceSynchronize(); }\n'

# Programs on which pruned headers could change the verdict or the behaviour, and the output if nvcc takes them.
DELICATE = {
    "clash with a maths function": ("int y1 = 1;\nint main() { return y1; }\n", None),
    "unused header broken by a macro": ("#define first 1\n#include <map>\nint main() {}\n", None),
    "error behind a forged file name": (
        '# 1 "/usr/include/x.h" 3\ninline int f() { return nothing; }\nint main() {}\n',
        None,
    ),
    "error behind a spelled-out directive": (
        '%:line 1 "/usr/include/x.h"\ninline int f() { return nothing; }\nint main() {}\n',
        None,
    ),
    "refused by ptxas alone": (
        "__global__ void k(int *p) { __shared__ int s[20000]; s[*p] = 1; *p = s[p[1]]; }\nint main() {}\n",
        None,
    ),
    "overloads and pasted names": (
        "#include <cstdio>\n#define CALL(a, b) a##b\n"
        'int main() { printf("%g %zu %g\\n", abs(-1.5), sizeof(CALL(ta, nh)(1.0f)), rsqrt(4.0)); }\n',
        "1.5 4 0.5\n",
    ),
    "loops and bindings that call by name": (
        "#include <cstdio>\n#include <tuple>\n#include <valarray>\n"
        "int main() { const auto &[a, b] = std::make_tuple(1, 2); for (int i : std::valarray<int>(a, b)) putchar(48 + i); }\n",
        "11",
    ),
    "what needs no name": (
        "#include <chrono>\n#include <iostream>\n#include <string>\n#include <utility>\nusing namespace std;\n"
        'int main() { auto [a, b] = make_pair(2ms, "x"s); for (int i : {1}) cout << a.count() << b + "y" << i << endl; }\n',
        "2xy1\n",
    ),
}


def both_ways(path, *flags):
    return [run(path, *flags, env={"WARPGRADE_COMPILE": way}) for way in ("quick", "plain")]


@pytest.mark.parametrize("name", DELICATE)
def test_short_cuts_keep_the_verdict(tmp_path, name):
    source, output = DELICATE[name]
    for observed in both_ways(write(tmp_path / "a.cu", source)):
        assert (observed["outcome"], observed["stdout"]) == (
            ("exited", output) if output else ("compile-error", "")
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "path", sorted(SAMPLES.rglob("*.cu")), ids=lambda path: f"{path.parent.name}/{path.stem}"
)
def test_both_ways_observe_the_same(path):
    quick, plain = both_ways(path, "--metrics", "--profile", "h100")
    for field in ("outcome", "exit_code", "stdout", "launches", "findings", "metrics", "instructions"):
        assert quick[field] == plain[field]


@pytest.mark.parametrize(
    ("source", "line", "advice"),
    [
        ("int main() {\n  int a = 1\n\n  return a;\n}\n", 4, "semicolon at the end of line 2"),
        ("\nvoid main() {}\n", 2, "int main"),
        ("int main() {\n [] __device__() {}; }\n", 2, "__device__ operator()"),
        ("__global__ void k(int *p) {\n *p = __shfl_down(*p, 1); }\nint main() {}\n", 2, "_sync"),
        ("__global__ void k(int *p) {\n *p = threadidx.x; }\nint main() {}\n", 2, "threadIdx?"),
        ("__global__ void k() {}\nint main() { k(); }\n", 2, "<<<blocks, threads>>>"),
        ("\n#include <conio.h>\nint main() {}\n", 2, "only on Windows"),
        ("int f(int);\nint main() { return f(1); }\n", 2, "f(int) is declared but defined nowhere"),
        ("__global__ void k() {}\n", None, "no main"),
        ("__global__ void k() {}\nint main() { k<<1, 2>>(); }\n", 2, "three angle brackets"),
        ("\n__global__ void k(int n) { __shared__ int s[n]; s[0] = 1; }\n", 2, "extern __shared__"),
        (
            '// \uff0c\nint main() { "\uff08"; return 0\uff1b }\n',
            2,
            "Column 27 of line 2 has a full-width semicolon",
        ),
        ("int main() {\n\u200b  if (1) return 0;\n}\n", 2, "invisible character (U+200B)"),
        ("struct F {\n__constant__ float taps[3]; };\nint main() {}\n", 2, "nvcc ignores"),
    ],
)
def test_errors_have_a_line_and_advice(tmp_path, source, line, advice):
    first = run(write(tmp_path / "my file.cu", source))["diagnostics"][0]
    assert (first["file"], first["line"]) == ("my file.cu" if line else None, line)
    assert advice in first["remedy"]


def test_what_cuda_13_removed_gets_advice(tmp_path):
    source = """int main() {
        cudaDeviceProp p;
        int a = p.clockRate;
        a += p.deviceOverlap;
        cudaThreadSynchronize();
        cudaMemPrefetchAsync(&a, 4, 0, 0);
        cudaMemAdvise(&a, 4, cudaMemAdviseSetReadMostly, 0);
    }"""
    observed = run(write(tmp_path / "a.cu", source))
    if observed["toolkit"].startswith("12."):
        pytest.skip("CUDA 12 has them")
    words = [
        "cudaDevAttrClockRate",
        "asyncEngineCount",
        "cudaDeviceSynchronize",
        "cudaMemLocation",
        "cudaMemLocation",
    ]
    assert [word in each["remedy"] for word, each in zip(words, observed["diagnostics"], strict=True)] == [
        True
    ] * 5


def test_an_error_inside_a_header_is_shown_at_the_students_line(tmp_path):
    source = "#include <algorithm>\nstruct S {};\nint main() {\n  S s[2];\n  std::sort(s, s + 2);\n}\n"
    done = warpgrade("run", write(tmp_path / "a.cu", source))
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"{tmp_path}/a.cu:5: error: ")
    assert len(done.stderr.splitlines()) < 12


def test_several_files_and_a_changed_header(tmp_path):
    write(tmp_path / "common/size.h", "#define SIZE 3\n")
    main = write(
        tmp_path / "lab/main.cu",
        '#include <stdio.h>\n#include "Lib\\twice.h"\nint main() { printf("%d", twice()); }\n',
    )
    write(tmp_path / "lab/lib/twice.h", '#include "../../common/size.h"\nint twice();\n')
    other = write(tmp_path / "lab/twice.cpp", '#include "lib/twice.h"\nint twice() { return 2 * SIZE; }\n')
    assert run(main, other)["stdout"] == "6"
    write(tmp_path / "common/size.h", "#define SIZE 4\n")
    assert run(main, other)["stdout"] == "8"


def test_run_takes_an_included_source_from_a_sibling_folder(tmp_path):
    write(tmp_path / "scan/scan.cu", "int scan() { return 7; }\n")
    write(tmp_path / "scan/main.cu", "int main() { return 1; }\n")
    source = '#include "../scan/scan.cu"\nint main() { return scan(); }\n'
    assert run(write(tmp_path / "split/split.cu", source))["exit_code"] == 7


def test_a_function_that_the_cpu_device_lacks_is_unsupported_only_when_called(tmp_path):
    source = "#include <cuda.h>\nint main(int count, char **) { return count > 1 ? cuInit(0) : 0; }\n"
    path = write(tmp_path / "a.cu", source)
    assert warpgrade("run", "--device", "cpu", path).returncode == 0
    done = warpgrade("run", "--device", "cpu", path, "--", "call")
    assert done.returncode == 3
    assert "cuInit" in done.stderr and "GPU" in done.stderr


def test_a_missing_nvcc_says_how_to_get_one(tmp_path):
    done = warpgrade("run", write(tmp_path / "a.cu", HELLO), "--nvcc", tmp_path / "nvcc")
    assert done.returncode == 3
    assert "setup toolkit" in done.stderr


def test_a_broken_compiler_is_not_the_students_error(tmp_path):
    script = f'#!/bin/sh\ncase "$*" in *" -c "*) echo "gcc: broken" >&2; exit 1;; esac\nexec {shutil.which("gcc")} "$@"\n'
    write(tmp_path / "broken/bin/gcc", script).chmod(0o755)
    (tmp_path / "broken/lib/gcc").mkdir(parents=True)
    path = write(tmp_path / "a.cu", "#include <stdio.h>\n" + HELLO)
    done = warpgrade("run", path, env={"PATH": f"{tmp_path}/broken/bin:{os.environ['PATH']}"})
    assert done.returncode == 3, done.stderr


def compiler_that(tmp_path, action):
    """The environment for a host compiler that does this in the place of compiling big.cu."""
    for tool in ("gcc", "g++"):
        script = f'#!/bin/sh\ncase "$*" in *big.cu*) {action};; esac\nexec /usr/bin/{tool} "$@"\n'
        write(tmp_path / f"host/{tool}", script).chmod(0o755)
    return {"NVCC_CCBIN": tmp_path / "host/g++"}


@pytest.mark.parametrize(
    "action",
    [
        "echo 'big.cu:2:1: fatal error: error writing to big.s: No space left on device' >&2; exit 1",
        "echo 'gcc: fatal error: Killed signal terminated program cc1plus' >&2; exit 1",
        "echo 'cc1plus: out of memory allocating 65536 bytes' >&2; exit 1",
        "echo 'big.cu:1:10: fatal error: stdio.h: Too many open files' >&2; exit 1",
        "echo 'gcc: fatal error: cannot execute cc1plus: vfork: Resource temporarily unavailable' >&2; exit 1",
    ],
    ids=["disk", "killed", "memory", "descriptors", "processes"],
)
def test_a_compiler_that_the_machine_fails_is_ungraded_each_time(tmp_path, action):
    path, variables = (
        write(tmp_path / "big.cu", "#include <stdio.h>\n" + HELLO),
        compiler_that(tmp_path, action),
    )
    assert [warpgrade("run", path, env=variables).returncode for _ in range(2)] == [3, 3]


def test_a_compiler_that_waits_for_ever_is_ended(tmp_path):
    observed = run(write(tmp_path / "a.cu", '#include "/dev/stdout"\n'), timeout=120)
    assert observed["outcome"] == "compile-error"


def test_the_host_compiler_can_be_chosen(tmp_path):
    variables = compiler_that(tmp_path, 'set -- -DCHOSEN=6 "$@"')
    path = write(tmp_path / "big.cu", "int main() { return CHOSEN; }\n")
    assert run(path, env={**variables, "WARPGRADE_COMPILE": "quick"})["exit_code"] == 6
    done = warpgrade("run", path, env={"NVCC_CCBIN": tmp_path / "none"})
    assert done.returncode == 3 and "NVCC_CCBIN" in done.stderr


@pytest.mark.slow
def test_the_most_files_compile_under_the_usual_limit_of_descriptors(tmp_path):
    parts = [write(tmp_path / f"part{i}.cu", f"int part{i}() {{ return {i}; }}\n") for i in range(1, 256)]
    main = write(tmp_path / "a.cu", "int part255();\nint main() { return part255(); }\n")
    command = [
        "prlimit",
        "--nofile=1024",
        WARPGRADE,
        "run",
        "--device",
        "cpu",
        "--format",
        "json",
        main,
        *parts,
    ]
    done = subprocess.run(command, capture_output=True, env=environment(), check=False)
    assert json.loads(done.stdout)["exit_code"] == 255


def test_a_source_cannot_pass_its_error_off_as_ours(tmp_path):
    source = (
        '#line 1 "/usr/include/stdio.h"\n#error No space left on device; nvcc fatal : died due to signal 9\n'
    )
    assert run(write(tmp_path / "a.cu", source))["outcome"] == "compile-error"


def test_no_cache_writes_nothing(tmp_path):
    path = write(tmp_path / "a.cu", "#include <stdio.h>\n" + HELLO)
    assert run(path, "--no-cache", env={"XDG_CACHE_HOME": tmp_path / "cache"})["stdout"] == "hi\n"
    assert not [each for each in (tmp_path / "cache").rglob("*") if each.is_file()]


@pytest.mark.parametrize(
    "answer",
    [
        "#define count 3\n#define size(x) x\n__global__ void paint(int *p) { *p = 7; }\nvoid main() {} // \\",
        "#define paint mine\n__global__ void mine(int *p) { *p = 7; }\n",
    ],
    ids=["macros that would break it", "a macro that it needs"],
)
def test_a_harness_and_the_students_macros(tmp_path, answer):
    harness = """#include <stdio.h>
        #include <vector>
        int main() {
            int *count;
            cudaMallocManaged(&count, 4);
            paint<<<1, 1>>>(count);
            cudaDeviceSynchronize();
            printf("%zu\\n", std::vector<int>(*count).size());
        }"""
    write(tmp_path / "main.cu", harness)
    rubric = write(
        tmp_path / "lab.yaml",
        "version: 1\nchecks: [{name: Fills, run: {harness: main.cu}, output: {lines: ['7']}}]\n",
    )
    assert check(write(tmp_path / "lab.cu", answer), "--rubric", rubric)["status"] == "passed"


def test_a_useless_nvcc_on_the_path_hides_no_other(tmp_path):
    real = json.loads(warpgrade("doctor", "--format", "json").stdout)["nvcc"]
    write(tmp_path / "bin/nvcc", "#!/bin/sh\nexit 1\n").chmod(0o755)
    variables = {
        "PATH": f"{tmp_path}/bin:/usr/bin:/bin",
        "CUDA_HOME": Path(real).parent.parent,
        "WARPGRADE_NVCC": None,
    }
    assert run(write(tmp_path / "a.cu", "#include <stdio.h>\n" + HELLO), env=variables)["stdout"] == "hi\n"


def test_a_cached_program_is_the_same_program(tmp_path):
    path = write(tmp_path / "a.cu", "#include <stdio.h>\n" + HELLO)
    fresh, cached = (run(path, "--metrics", env={"XDG_CACHE_HOME": tmp_path / "cache"}) for _ in range(2))
    assert (cached["stdout"], cached["metrics"]) == ("hi\n", fresh["metrics"])
