"""What version 0.1.0 wrote and offered. Nothing in fixtures/released is ever made again."""

import csv
import hashlib
import json
import shutil

import pytest
from interface import RELEASED, flags_of, json_fields
from support import ROOT, check, warpgrade, write

INTERFACE = json.loads((RELEASED / "interface.json").read_text())


def marks(folder):
    with open(folder / "grades.csv", encoding="utf-8-sig") as file:
        return [
            (row["student"], row["exercise"], row["status"], row["score"], row["note"])
            for row in csv.DictReader(file)
        ]


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_no_flag_is_lost(command):
    assert set(INTERFACE["flags"][command]) <= set(flags_of(command))


@pytest.mark.parametrize("command", INTERFACE["json"])
def test_no_json_field_is_lost(command):
    assert set(INTERFACE["json"][command]) <= set(json_fields(command))


def test_no_rubric_key_is_lost():
    def keys(schema):
        if isinstance(schema, list):
            return {key for part in schema for key in keys(part)}
        if isinstance(schema, dict):
            return set(schema.get("properties", ())) | keys(list(schema.values()))
        return set()

    then, now = (
        json.loads((folder / "rubric.schema.json").read_text()) for folder in (RELEASED, ROOT / "docs")
    )
    assert "same_as" in keys(then)
    assert keys(then) <= keys(now)


@pytest.mark.parametrize(("exercise", "points"), [("warp_starts", 10), ("vector_add", 11)])
def test_a_handout_still_grades(exercise, points):
    handout = ["--course", RELEASED / "handout"]
    right = check(RELEASED / "course" / "solutions" / f"{exercise}.cu", *handout)
    assert (right["status"], right["score"]) == ("passed", points)
    assert check(RELEASED / "handout" / "exercises" / f"{exercise}.cu", *handout)["status"] == "failed"


def test_a_batch_folder_keeps_its_seed_and_adjustments(tmp_path):
    out = shutil.copytree(RELEASED / "batch", tmp_path / "batch")
    done = warpgrade(
        "batch", RELEASED / "class", "--out", out, "--course", RELEASED / "course", "--device", "cpu"
    )
    assert done.returncode == 0, done.stderr
    assert marks(out) == marks(RELEASED / "batch")
    assert json.loads((out / "batch.json").read_text())["seed"] == 383694032


def test_shards_still_merge(tmp_path):
    shards = [shutil.copytree(RELEASED / name, tmp_path / name) for name in ("shard-1", "shard-2")]
    done = warpgrade("merge", *shards, "--out", tmp_path / "merged")
    assert done.returncode == 0, done.stderr
    assert marks(tmp_path / "merged") == marks(RELEASED / "batch")


def test_progress_is_still_read(tmp_path):
    course = RELEASED / "course"
    name = hashlib.sha256(bytes(course)).hexdigest()[:16]
    write(tmp_path / "warpgrade" / "progress" / f"{name}.json", (RELEASED / "progress.json").read_bytes())
    state = {"XDG_STATE_HOME": tmp_path}
    listed = warpgrade("list", "--course", course, "--format", "json", env=state).stdout
    rows = {row["exercise"]: (row["status"], row["score"]) for row in map(json.loads, listed.splitlines())}
    assert rows == {"warp_starts": ("passed", 10), "vector_add": ("failed", 0)}
    assert "Hint 2 of 8" in warpgrade("hint", "--course", course, "vector_add", env=state).stdout
