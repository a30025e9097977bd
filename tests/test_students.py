"""list, start and hint."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import FIXTURES, ROOT, warpgrade, write

COURSE = FIXTURES / "authoring" / "course"
EXERCISES = len(list((ROOT / "rubrics").glob("*.yaml")))


@pytest.fixture
def home(tmp_path):
    (tmp_path / "work").mkdir()
    return tmp_path


def student(home, *arguments):
    return warpgrade(*arguments, cwd=home / "work", env={"XDG_STATE_HOME": home / "state"})


def standing(home, name):
    rows = map(json.loads, student(home, "list", "--format", "json").stdout.splitlines())
    return next((row["status"], row["score"]) for row in rows if row["exercise"] == name)


def test_a_pass_shows_in_the_list_and_stays(home):
    assert f"0 of {EXERCISES} passed. Next: warpgrade start warp_ids\n" in student(home, "list").stdout
    assert "warpgrade check warp_ids.cu\n" in student(home, "start").stdout
    assert student(home, "check", "warp_ids.cu", "--device", "cpu").returncode == 1
    assert standing(home, "warp_ids") == ("failed", 0)
    assert student(home, "check", ROOT / "solutions" / "warp_ids.cu", "--device", "cpu").returncode == 0
    student(home, "check", "warp_ids.cu", "--device", "cpu")
    assert standing(home, "warp_ids") == ("passed", 10)
    assert (
        f"1 of {EXERCISES} passed. Next: warpgrade start warp_ids_2blocks\n" in student(home, "list").stdout
    )


def test_start_copies_the_starter_and_never_overwrites(home):
    copy = home / "work" / "stencil.cu"
    assert student(home, "start", "stencil").returncode == 0
    assert copy.read_bytes() == (ROOT / "exercises" / "stencil.cu").read_bytes()
    assert student(home, "start", "stencil.cu").returncode == 0
    copy.write_text("my work")
    refused = student(home, "start", "stencil")
    assert (refused.returncode, copy.read_text()) == (2, "my work")
    assert "already exists" in refused.stderr


def test_start_does_not_write_through_a_dangling_link(home):
    (home / "work" / "stencil.cu").symlink_to(home / "elsewhere.cu")
    assert student(home, "start", "stencil").returncode == 2
    assert not (home / "elsewhere.cu").exists()


def test_start_brings_a_folder_and_keeps_what_is_there(home):
    course = shutil.copytree(COURSE, home / "my course")
    (course / "exercises" / "triple").mkdir()
    (course / "exercises" / "triple.cu").rename(course / "exercises" / "triple" / "triple.cu")
    write(course / "exercises" / "triple" / "data" / "input.txt", "1 2 3")
    write(course / "exercises" / "triple" / "notes.h", "// given")
    mine = write(home / "work" / "triple" / "notes.h", "// mine")
    done = student(home, "start", "triple", "--course", course)
    assert f"warpgrade check triple/triple.cu --course '{course}'" in done.stdout
    assert (home / "work" / "triple" / "data" / "input.txt").read_text() == "1 2 3"
    assert mine.read_text() == "// mine"


@pytest.mark.parametrize("command", ["start", "hint", "verify"])
def test_a_misspelt_name_gets_a_suggestion(home, command):
    done = student(home, command, "vektor_add")
    assert done.returncode == 2
    assert "'vector_add'" in done.stderr


def test_each_call_gives_one_more_hint_but_none_of_a_hidden_check(home):
    first, second, third = (student(home, "hint", "triple", "--course", COURSE).stdout for _ in range(3))
    assert first == "Hint 1 of 2. Multiply by three.\n"
    assert second == first + "Hint 2 of 2. Triples two blocks: Use the global index.\n"
    assert third == second + "There are no more hints.\n"


def test_calls_at_the_same_time_lose_no_progress(home):
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(lambda _: student(home, "hint", "vector_add").stdout, range(6))
    assert sorted(answer.count("Hint ") for answer in answers) == [1, 2, 3, 4, 5, 6]


def test_damaged_progress_is_set_aside_and_newer_progress_is_left_alone(home):
    student(home, "hint", "stencil")
    (saved,) = home.glob("state/warpgrade/progress/*.json")
    saved.write_text('{"version": 1, "exer')
    assert student(home, "hint", "stencil").stdout.count("Hint ") == 1
    assert saved.with_suffix(".json.damaged").read_text() == '{"version": 1, "exer'
    saved.write_text('{"version": 2}')
    assert "newer warpgrade" in student(home, "hint", "stencil").stderr
    assert saved.read_text() == '{"version": 2}'


def test_one_broken_rubric_does_not_hide_the_others(home):
    course = shutil.copytree(COURSE, home / "course")
    write(course / "rubrics" / "broken.yaml", "version: 1\nchekcs: []\n")
    done = student(home, "list", "--course", course)
    assert done.returncode == 2
    assert "Triple" in done.stdout
    assert "broken.yaml:2" in done.stderr
    assert student(home, "start", "triple", "--course", course).returncode == 0
