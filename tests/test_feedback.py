"""Feedback names the cause of a mistake, and then leaves out the hint that guesses at it."""

import pytest
from support import ROOT, check, write

# The exercise, an edit of its solution, and what the first failure must say.
CASES = [
    ("vector_add", "c[i] = a[i]", "c[i] += a[i]", "reads c before writing it"),
    ("kernel_dims", "dim3(2, 4, 1)", "(2, 4, 1)", "(2, 4, 1) needs dim3 before it"),
    ("warp_ids", "\\n", "", "End each one with \\n"),
]


def first_failure(result):
    return next(item for item in result["checks"] if item["status"] == "failed")


@pytest.mark.parametrize(("exercise", "old", "new", "words"), CASES, ids=[case[0] for case in CASES])
def test_a_known_cause_replaces_the_hint(tmp_path, exercise, old, new, words):
    solution = (ROOT / f"solutions/{exercise}.cu").read_text()
    assert old in solution
    failure = first_failure(check(write(tmp_path / f"{exercise}.cu", solution.replace(old, new))))
    assert words in failure["message"]
    assert "hint" not in failure


SLIPS = r"""#include <stdio.h>
__global__ void halves() { printf("thread "); printf("%d\n", threadIdx.x); }
__global__ void total() {
    printf("thread %d\n", threadIdx.x);
    if (threadIdx.x == 99) printf("all done\n");
}
__global__ void vote(unsigned *masks) { *masks = 0xf8; }
__global__ void unsized(int *data) { extern __shared__ int s[]; s[threadIdx.x] = 1; __syncthreads(); *data = s[1]; }
__global__ void overrun(int *data) { data[threadIdx.x + 1] = 1; }
"""

HARNESS = r"""int main(int, char **arguments) {
    int *data;
    cudaMalloc(&data, 8); // HARNESS TEXT
    switch (*arguments[1]) {
    case 'h': halves<<<1, 2>>>(); break;
    case 't': total<<<1, 2>>>(); break;
    case 'v': vote<<<1, 1>>>((unsigned *)data); break;
    case 'u': unsized<<<1, 2>>>(data); break;
    case 'o': overrun<<<1, 2>>>(data); break;
    case 'e':
        total<<<1, 2048>>>();
        if (cudaGetLastError()) puts(cudaGetErrorName(cudaGetLastError()));
    }
    cudaDeviceSynchronize();
}
"""

RUBRIC = """
run: {harness: harness.cu}
checks:
  - {name: halves, run: {args: h}, output: {from: device, lines: [thread 0, thread 1]}}
  - {name: total, run: {args: t}, output: {from: device, lines: [thread 0, thread 1, all done]}}
  - {name: vote, run: {args: v}, buffer: {kernel: vote, arg: 0, type: unsigned, values: [0xf0]}}
  - {name: unsized, run: {args: u}, clean: true}
  - {name: overrun, run: {args: o}, clean: true}
  - {name: refused, run: {args: e}, launch: {error: true}}
  - {name: error, run: {args: e}, output: {match: '^cudaErrorInvalid(Value|Configuration)$'}}
"""


def test_slips_are_named_and_no_harness_line_is_shown(tmp_path):
    write(tmp_path / "harness.cu", HARNESS)
    result = check(write(tmp_path / "lab.cu", SLIPS), "--rubric", write(tmp_path / "lab.yaml", RUBRIC))
    checks = {item["name"]: item for item in result["checks"]}
    assert "with one printf" in checks["halves"]["cause"]
    assert "line" not in checks["total"]
    assert "0x000000f8   (wrong in the bit of lane 3)" in checks["vote"]["message"]
    assert "fixed size" in checks["unsized"]["remedy"]
    assert "clears the error" in checks["error"]["cause"]
    assert '"cudaErrorInvalidValue" or "cudaErrorInvalidConfiguration"' in checks["error"]["message"]
    assert checks["overrun"]["line"] == 9
    assert "harness" not in str(result).lower()
