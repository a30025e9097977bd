"""Answers in Jupyter notebooks."""

import json

import pytest
from support import ROOT, check, run, write

RIGHT = (ROOT / "solutions/warp_starts.cu").read_text()


def notebook(path, *cells, encoding="utf-8"):
    """A cell that starts with "md:" is Markdown."""
    listed = [
        {
            "cell_type": "markdown" if text.startswith("md:") else "code",
            "source": text.removeprefix("md:").splitlines(keepends=True),
        }
        for text in cells
    ]
    return write(path, json.dumps({"cells": listed, "nbformat": 4}, indent=1).encode(encoding))


def test_the_last_cell_that_writes_a_file_wins(tmp_path):
    path = notebook(
        tmp_path / "Untitled3.ipynb",
        "%%writefile warp_starts.cu\nnot yet",
        "#@title Mine\n%%file /content/warp_starts.cu\n" + RIGHT,
        "md:%%writefile warp_starts.cu\nan example",
        "%%writefile other.cu\nsomething else",
        f"!touch {tmp_path}/executed",
    )
    result = check(path)
    assert (result["exercise"], result["status"]) == ("warp_starts", "passed")
    assert not (tmp_path / "executed").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_cuda_cell_is_the_program(tmp_path, encoding):
    notebook(
        tmp_path / "warp_starts (1).ipynb", "%load_ext nvcc4jupyter", "%%cuda\n" + RIGHT, encoding=encoding
    )
    assert check(tmp_path)["status"] == "passed"


def test_an_output_may_hold_what_only_python_takes_for_json(tmp_path):
    output = {"data": {"application/json": [float("nan"), -float("inf"), 2**70, 'a "1\\']}}
    cell = {"cell_type": "code", "outputs": [output], "source": "%%writefile warp_starts.cu\n" + RIGHT}
    assert check(write(tmp_path / "lab.ipynb", json.dumps({"cells": [cell]})))["status"] == "passed"


def test_errors_and_findings_name_the_cell_and_its_line(tmp_path):
    main = '%%writefile a.cu\n#include "k.cuh"\nint main() { int *p; cudaMalloc(&p, 4); k<<<1, 2>>>(p); cudaFree(p); }'
    header = "%%writefile k.cuh\n__global__ void k(int *p) {\n  p[threadIdx.x] = 1;\n}"
    finding = run(notebook(tmp_path / "lab.ipynb", "md:Lab", header, main))["findings"][0]
    assert (finding["file"], finding["line"]) == ("lab.ipynb (cell 2) k.cuh", 3)
    error = run(notebook(tmp_path / "lab.ipynb", header, main + "\nint x = y;"))["diagnostics"][0]
    assert (error["file"], error["line"]) == ("lab.ipynb (cell 2) a.cu", 4)


def test_cells_may_append_and_cannot_write_outside(tmp_path):
    cells = "%%writefile ../../a.cu\nint main() {", "%%writefile -a ../../a.cu\nreturn 5; }"
    assert run(notebook(tmp_path / "lab.ipynb", *cells))["exit_code"] == 5


def test_a_file_that_still_starts_with_its_magic(tmp_path):
    assert (
        check(write(tmp_path / "warp_starts.cu", "%%writefile warp_starts.cu\r\n" + RIGHT))["status"]
        == "passed"
    )


def test_a_notebook_without_a_program_says_what_to_do(tmp_path):
    empty = check(notebook(tmp_path / "warp_starts.ipynb", "print(1)"))
    assert "%%writefile warp_starts.cu" in empty["diagnostics"][0]["message"]
    cut = check(write(tmp_path / "warp_starts.ipynb", '{"cells": [{"cell_'))
    assert "damaged" in cut["diagnostics"][0]["message"]
