"""The rubric language from end to end: the reference's examples, the schema, and where files are found."""

import json
import re
import shutil

import pytest
import yaml
from support import FIXTURES, ROOT, check, warpgrade, write

# `make test-gpu` collects this file too, on machines where nothing can be installed.
jsonschema = pytest.importorskip("jsonschema")
COURSE = FIXTURES / "rubrics"
VECTOR_ADD = COURSE / "solutions/vector_add.cu"
PAGES = "".join((ROOT / f"docs/{name}.md").read_text() for name in ("rubrics", "evidence"))
EXAMPLES = re.findall(r"```yaml\n(.*?)```", PAGES, re.S)
SCHEMA = json.loads((ROOT / "docs/rubric.schema.json").read_text())


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: yaml.safe_load(text)["checks"][0]["name"])
def test_example_of_the_reference(tmp_path, example):
    course, name = (COURSE, "vector_add") if example.startswith("# vector_add") else (ROOT, "warp_starts")
    rubric = write(tmp_path / "example.yaml", example)
    result = check(course / f"solutions/{name}.cu", "--course", course, "--rubric", rubric, "--seed", 1)
    assert result["status"] == "passed", result


def test_schema_takes_every_rubric_and_example():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    validator = jsonschema.Draft7Validator(SCHEMA)
    for text in EXAMPLES + [path.read_text() for path in ROOT.glob("rubrics/*.yaml")]:
        validator.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    "keys",
    [
        "pionts: 1, exit: 0",
        "points: 1",
        "exit: 0, clean: true",
        "clean: [race]",
        "output: {order: any}",
        "buffer: {}",
        "buffer: {arg: 0, result: out}",
        "manual: false",
        "buffer: {arg: 0, values: [1], type: int}, run: {inputs: {arg: 0}}",
    ],
)
def test_schema_and_parser_refuse_the_same(tmp_path, keys):
    text = f"checks:\n  - {{name: a, {keys}}}\n"
    assert not jsonschema.Draft7Validator(SCHEMA).is_valid(yaml.safe_load(text))
    done = warpgrade("check", VECTOR_ADD, "--rubric", write(tmp_path / "bad.yaml", text))
    assert done.returncode == 2
    assert re.search(r"bad\.yaml:2:\d+: .*\n +2 \| .*\n +\| +\^", done.stderr)


@pytest.mark.parametrize(
    ("rubric", "solution", "harness"),
    [
        ("rubrics/vector_add.yaml", "solutions/vector_add.cu", "rubrics/harness/vector_add.cu"),
        ("vector_add.yaml", "solutions/vector_add.cu", "harness/vector_add.cu"),
        ("lab/vector_add.yml", "lab/vector_add_solution.cu", "lab/vector_add.cu"),
        ("rubric.yaml", "solution.cu", "harness/vector_add.cu"),
    ],
)
def test_rubric_outside_the_course_finds_its_files(tmp_path, rubric, solution, harness):
    write(tmp_path / rubric, (COURSE / "rubrics/vector_add.yaml").read_bytes())
    write(tmp_path / solution, VECTOR_ADD.read_bytes())
    write(tmp_path / harness, (COURSE / "rubrics/harness/vector_add.cu").read_bytes())
    assert check(VECTOR_ADD, "--rubric", tmp_path / rubric, "--seed", 1)["status"] == "passed"


def test_an_answer_beside_the_rubric_is_not_its_own_solution(tmp_path):
    answer = shutil.copy(VECTOR_ADD, tmp_path / "lab.cu")
    rubric = write(tmp_path / "lab.yaml", "checks: [{name: a, output: {same_as: solution}}]")
    done = warpgrade("check", answer, "--rubric", rubric)
    assert done.returncode == 2
    assert "needs the solution" in done.stderr


def test_seed_is_recorded_and_repeats(tmp_path):
    answer = write(tmp_path / "vector_add.cu", VECTOR_ADD.read_text().replace("a[i] + b[i]", "a[i] - b[i]"))
    first, other = (check(answer, "--course", COURSE) for _ in range(2))
    again = check(answer, "--course", COURSE, "--seed", first["seed"])
    assert first["checks"][1]["message"] == again["checks"][1]["message"] != other["checks"][1]["message"]
    assert "999 of 1000 values are wrong" in first["checks"][0]["message"]


def test_file_of_kernels_alone_is_graded_by_harness_and_source(tmp_path):
    answer = write(tmp_path / "vector_add.cu", VECTOR_ADD.read_text().split("int main")[0])
    source = "{name: b, source: {require: blockDim}}"
    harness = "{name: a, run: {harness: vector_add.cu, args: 5 1}, buffer: {arg: 2}}"
    for checks in (source, f"{source}, {harness}"):
        rubric = write(tmp_path / "lab.yaml", f"checks: [{checks}]")
        assert check(answer, "--course", COURSE, "--rubric", rubric)["status"] == "passed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_in_and_out(tmp_path, encoding):
    write(tmp_path / "data/in.txt", "1 2\n")
    write(tmp_path / "doubled.txt", "2\r\n4\r\n6\r\n".encode(encoding))
    write(tmp_path / "hello.txt", "hello\r\n".encode(encoding))
    text = """\
run: {args: files, files: [data/in.txt], stdin: "3"}
checks:
  - {name: file, output: {path: out.txt, file: doubled.txt, order: exact, whitespace: exact}}
  - {name: screen, output: {file: hello.txt, whitespace: exact}}
  - {name: other file, output: {path: absent.txt, lines: 2}}
"""
    rubric = write(tmp_path / "lab.yaml", text.replace("\n", "\r\n").encode(encoding))
    result = check(COURSE / "behaviours.cu", "--rubric", rubric)
    assert [item["status"] for item in result["checks"]] == ["passed", "passed", "failed"]


def test_launches_queued_before_a_wait(tmp_path):
    checks = [
        f"{{name: {word}, run: {{args: {word}}}, launch: {{kernel: count, queued: 3}}}}"
        for word in ("together", "in-turn")
    ]
    rubric = write(tmp_path / "lab.yaml", f"checks: [{', '.join(checks)}]")
    together, in_turn = check(COURSE / "behaviours.cu", "--rubric", rubric)["checks"]
    assert together["status"] == "passed"
    assert "at most 1 launch before it waits" in in_turn["message"]
