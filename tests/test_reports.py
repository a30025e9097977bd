"""Each format, on a submission whose name, source and output try to break it."""

import json
import re
from xml.etree import ElementTree

import pytest
from support import need_packages, warpgrade, write

RUBRIC = """
version: 1
checks:
  - {name: "Launches <<<1, 1>>> & more", points: 2, launch: {grid: 1, block: 1}}
  - {name: "Says | hello", points: 1.5, output: {lines: [hello]}}
  - {name: Follows, needs: ["Says | hello"], exit: 0}
  - {name: Secret, hidden: true, run: {args: [SECRET_INPUT]}, output: {lines: [SECRET_OUTPUT]}}
"""

SOURCE = r"""#include <stdio.h>
__global__ void k(int *p) { p[1] = 0; } // ##[error]x ``` <b>
int main(int count, char **arguments) {
    int *p;
    cudaMalloc(&p, 4);
    k<<<1, 1>>>(p);
    printf("%s\n", count > 1 ? arguments[1] : "");
    printf("  ::error::forged\n##[add-mask]x\r::stop-commands::t %%0A\n```\n</failure>]]>\x1b[2J\xff\xef\xbf\xbf%c\n", 0);
    return cudaDeviceSynchronize();
}
"""

FORMATS = ["text", "json", "github", "junit", "markdown", "html", "gradescope", "prairielearn"]
NAME = "::a,b.cu"


def write_reports(folder, *flags):
    write(folder / "lab.yaml", RUBRIC)
    write(folder / NAME, SOURCE)
    reports = [f"--report={name}={name}.out" for name in FORMATS]
    summary = {"GITHUB_STEP_SUMMARY": write(folder / "summary.out", "earlier\n")}
    done = warpgrade("check", NAME, "--rubric", "lab.yaml", *reports, *flags, cwd=folder, env=summary)
    return done.returncode, {path.stem: path.read_bytes().decode() for path in folder.glob("*.out")}


@pytest.fixture(scope="module")
def reports(tmp_path_factory):
    status, texts = write_reports(tmp_path_factory.mktemp("reports"))
    assert status == 1
    return texts


@pytest.mark.parametrize("name", FORMATS)
def test_nothing_hidden_and_no_controls(reports, name):
    assert "Secret" in reports[name]
    assert "forged" in reports[name]
    assert "SECRET_" not in reports[name]
    assert not re.search("[\x00-\x08\x0b-\x1f]", reports[name])


def test_github_has_only_our_commands(reports):
    commands = [line for line in reports["github"].splitlines() if line.strip().startswith("::")]
    assert all(
        re.match(r"::(error|warning) file=%3A%3Aa%2Cb.cu,line=\d+,title=[^:,]*::", line) for line in commands
    )
    assert any("line=2,title=out-of-bounds" in line or "Says" in line for line in commands)
    assert "##[" not in reports["github"]
    assert reports["summary"] == "earlier\n" + reports["markdown"]


def test_junit(reports):
    suite = ElementTree.fromstring(reports["junit"]).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["4", "2", "0", "1"]
    cases = suite.findall("testcase")
    assert cases[0].get("name") == "Launches <<<1, 1>>> & more"
    assert "</failure>]]>" in cases[1].find("failure").text


@pytest.mark.slow
def test_junit_loads_in_junitparser(reports):
    need_packages("python3-junitparser")
    from junitparser import JUnitXml

    document = JUnitXml.fromstring(reports["junit"].encode())
    assert [[type(each).__name__ for each in case.result] for suite in document for case in suite] == [
        [],
        ["Failure"],
        ["Skipped"],
        ["Failure"],
    ]


def test_markdown_keeps_the_students_text_in_fences(reports):
    outside = re.sub(r"^(`{3,})text\n.*?^\1$", "", reports["markdown"], flags=re.MULTILINE | re.DOTALL)
    assert not set("`<>") & set(outside)
    assert "forged" not in outside
    assert {line.count("|") for line in outside.splitlines() if line.startswith("|")} == {4}


def test_gradescope(reports):
    result = json.loads(reports["gradescope"])
    assert (result["score"], result["output_format"]) == (2, "text")
    assert [(test["score"], test["max_score"]) for test in result["tests"]] == [
        (2, 2),
        (0, 1.5),
        (0, 1),
        (0, 1),
    ]


def test_prairielearn(reports):
    result = json.loads(reports["prairielearn"])
    assert result["score"] == pytest.approx(2 / 5.5)
    assert sum(test["max_points"] for test in result["tests"]) == 5.5


def test_our_failure_is_no_score(tmp_path):
    status, texts = write_reports(tmp_path, "--nvcc", "/nowhere/nvcc")
    assert status == 3
    assert json.loads(texts["prairielearn"])["gradable"] is False
    assert json.loads(texts["gradescope"])["output"].startswith("NOT GRADED")
    assert ElementTree.fromstring(texts["junit"]).get("errors") == "4"
    assert "not graded" in texts["markdown"]


def test_editor_has_a_line_for_each_problem(tmp_path):
    _, texts = write_reports(tmp_path, "--report=editor=editor.out")
    *problems, score = texts["editor"].splitlines()
    assert score == f"{NAME}: 2 / 5.5"
    assert problems[0].startswith(f"{NAME}:2:1: error: Says | hello: Thread 0 ")
    assert all(re.match(rf"{NAME}:\d+:\d+: (error|warning|note): ", line) for line in problems)
    assert not re.search("SECRET_|[\x00-\x08\x0b-\x1f]", texts["editor"])


def test_no_format_gives_a_partly_graded_result_a_score(tmp_path):
    write(tmp_path / "solution.cu", "int main() { return 1; }")
    write(tmp_path / "lab.cu", "int main() {}")
    checks = "{name: a, exit: 2}, {name: b, points: 9, run: {args: x}, output: {same_as: solution}}"
    write(tmp_path / "lab.yaml", f"checks: [{checks}]")
    flags = [f"--report={name}={name}.out" for name in [*FORMATS, "editor"]]
    done = warpgrade("check", "lab.cu", "--rubric", "lab.yaml", "--exit-zero", *flags, cwd=tmp_path)
    assert done.returncode == 0
    texts = {path.stem: path.read_text() for path in tmp_path.glob("*.out")}
    for name in ("text", "github", "markdown", "html", "editor"):
        assert "partly graded" in texts[name]
        assert "0 / 10" not in texts[name]
    assert json.loads(texts["json"])["complete"] is False
    assert '<property name="score" value=""/>' in texts["junit"]
    assert json.loads(texts["gradescope"])["extra_data"]["ungraded"]
    assert not json.loads(texts["prairielearn"])["gradable"]


def test_a_notebooks_problem_points_at_the_notebook_and_names_its_cell(tmp_path):
    cell = {"cell_type": "code", "source": ["%%writefile lab.cu\n", "int main() { oops; }\n"]}
    write(tmp_path / "lab.ipynb", json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown"}, cell]}))
    write(tmp_path / "lab.yaml", "checks: [{name: a, exit: 0}]")
    done = warpgrade("check", "lab.ipynb", "--rubric", "lab.yaml", "--format", "editor", cwd=tmp_path)
    assert done.stdout.startswith("lab.ipynb:1:1: error: Does not compile, in (cell 2) lab.cu, line 2: ")
