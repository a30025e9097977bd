"""The learner's loop: list, start, hint, check with no file, --watch and solution."""

import fcntl
import json
import os
import re
import select
import shutil
import signal
import struct
import subprocess
import termios
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import FIXTURES, ROOT, SAMPLES, WARPGRADE, environment, warpgrade, write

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


@pytest.fixture
def two(home):
    """A course of two exercises under two topics, with commands that name it."""
    for order, (name, topic) in enumerate([("warp_ids", "Warps"), ("warp_starts", "More warps")]):
        for part in ("exercises", "solutions"):
            write(home / "course" / part / f"{name}.cu", (ROOT / part / f"{name}.cu").read_text())
        checks = "".join(
            f"  - {{name: Part {n}, output: {{from: device, same_as: solution}}}}\n" for n in range(30)
        )
        write(
            home / "course" / "rubrics" / f"{name}.yaml",
            f"version: 1\norder: {order}\ntopic: {topic}\nhints: [Think of {name}.]\nchecks:\n{checks}",
        )
    return lambda *arguments: student(home, *arguments, "--course", home / "course")


def test_the_loop_needs_no_name_after_start(home, two):
    assert "Warps\n  1  warp_ids" in two("list").stdout and "\nMore warps\n  2 " in two("list").stdout
    assert two("check").returncode == 2
    assert "from 1 to 2" in two("start", "3").stderr
    assert "Wrote warp_starts.cu" in two("start", "2").stdout
    assert "Think of warp_starts" in two("hint").stdout
    assert two("check").returncode == 1
    refused = two("solution")
    assert (refused.returncode, refused.stdout) == (2, "")

    shutil.copy(ROOT / "solutions" / "warp_starts.cu", home / "work" / "my-WarpStarts-v2.cu")
    assert re.search(r"Next: +warpgrade start warp_ids --course", two("check", "my-WarpStarts-v2.cu").stdout)
    assert two("check").returncode == 0
    shown = two("solution").stdout
    assert "printf" in shown and "harmless" not in shown


class Terminal:
    """check --watch on a terminal of 80 by 24."""

    def __init__(self, home):
        self.ours, self.theirs = os.openpty()
        fcntl.ioctl(self.theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.process = subprocess.Popen(
            [WARPGRADE, "check", "--watch", "--device", "cpu", "--course", home / "course"],
            stdin=self.theirs,
            stdout=self.theirs,
            stderr=self.theirs,
            cwd=home / "work",
            env=environment(XDG_STATE_HOME=home / "state", TERM="xterm", NO_COLOR="1"),
        )
        self.shown = b""

    def screen_with(self, words, after_key=b""):
        os.write(self.ours, after_key)
        while not re.search(rb"(?s)%s.*q quit\r\n$" % words.encode(), self.shown.split(b"\x1b[2J")[-1]):
            assert select.select([self.ours], [], [], 300)[0], self.shown
            self.shown += os.read(self.ours, 65536)
        rows = self.shown.split(b"\x1b[2J")[-1].decode().split("\r\n")
        assert len(rows) <= 24 and max(map(len, rows)) <= 80, rows
        return "\n".join(rows)

    def echoes(self):
        return bool(termios.tcgetattr(self.theirs)[3] & termios.ECHO)


@pytest.mark.parametrize("ending", ["key", "signal"])
def test_watch_takes_keys_and_fits_the_screen(home, two, ending):
    two("start")
    terminal = Terminal(home)
    try:
        assert re.search(r"0 / 30 +CPU device, as an L40S\n", terminal.screen_with("Part 0"))
        assert "0 / 30" in terminal.screen_with("Think of warp_ids", b"h")
        terminal.screen_with("Pass this one first", b"n")
        terminal.screen_with("Wrote warp_ids.explain.html", b"e")
        shutil.copy(ROOT / "solutions" / "warp_ids.cu", home / "work")
        assert "30 / 30" in terminal.screen_with("Press n")
        terminal.screen_with("warp_starts.cu +0 / 30", b"n")
        while terminal.echoes():
            time.sleep(0.05)
        if ending == "key":
            os.write(terminal.ours, b"q")
        else:
            terminal.process.terminate()
        assert terminal.process.wait(60) == (0 if ending == "key" else -signal.SIGTERM)
        assert terminal.echoes()
    finally:
        terminal.process.kill()


def test_the_vs_code_task_reads_what_check_prints(home):
    assert student(home, "export", "vscode").returncode == 0
    path = home / "work" / ".vscode" / "tasks.json"
    (task,) = json.loads(path.read_text())["tasks"]
    shutil.copy(SAMPLES / "warp_starts" / "wrong" / "missing_semicolon.cu", home / "work" / "warp_starts.cu")
    printed = student(
        home, *(word.replace("${relativeFile}", "warp_starts.cu") for word in task["args"])
    ).stdout
    pattern = task["problemMatcher"]["pattern"]
    found = re.match(pattern["regexp"], printed.splitlines()[0])
    assert (found[pattern["file"]], found[pattern["severity"]]) == ("warp_starts.cu", "error")
    assert int(found[pattern["line"]]) > 1

    path.write_text("// mine")
    assert (student(home, "export", "vscode").returncode, path.read_text()) == (2, "// mine")
