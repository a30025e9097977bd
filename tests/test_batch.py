"""Running a batch: its output, resuming, regrading and shards."""

import contextlib
import json
import os
import pty
import re
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from classroom import (
    ECHO,
    PARTLY,
    PASSED,
    RIGHT,
    UNGRADED,
    WRONG,
    ZERO,
    answer,
    batch,
    copy_of_course,
    generate_class,
    grades,
    lay_out,
    published,
    read_until,
    rows,
    start_batch,
    wait_until,
    zipped,
)
from support import warpgrade, write

NAME = "warp_starts.cu"
THREE = {f"student-001/{NAME}": RIGHT, f"student-002/{NAME}": WRONG, f"student-003/{NAME}": RIGHT}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def download(tmp_path):
    return lay_out(tmp_path / "download", THREE)


def graded_now(done):
    return sorted(re.findall(r"^\[\d+/\d+\] (.*): ", done.stderr, re.MULTILINE))


def result_of(out, student, exercise="warp_starts"):
    return json.loads((out / "feedback" / student / f"{exercise}.json").read_text())


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


@pytest.mark.parametrize("size", [30, pytest.param(300, marks=pytest.mark.slow)])
def test_a_class_gets_its_grades_in_one_go_and_killed_and_resumed(tmp_path, out, size):
    download, resumed = tmp_path / "class.zip", tmp_path / "resumed"
    intended = generate_class(download, size)
    # First, while nothing is cached and there is time to interrupt it.
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL):
        with start_batch(download, resumed, "-j", "1", "--no-cache", start_new_session=True) as running:
            read_until(running, ", warp_starts: ")
            workers = children_of(running.pid)
            (os.killpg if stop == signal.SIGINT else os.kill)(running.pid, stop)
            assert running.wait() == (3 if stop == signal.SIGINT else -stop)
        wait_until(lambda workers=workers: not any(map(is_running, workers)))
        assert not (resumed / "grades.csv").exists()
    assert "graded already" in batch(download, resumed).stderr
    batch(download, out)
    assert grades(out) == intended
    assert (resumed / "grades.csv").read_bytes() == (out / "grades.csv").read_bytes()


def test_the_output_folder(download, out):
    batch(download, out)
    assert (out / "grades.csv").read_text().splitlines() == [
        "student,exercise,status,score,max_score,id,file,note",
        f"student-001,warp_starts,passed,10,10,,student-001/{NAME},",
        f"student-002,warp_starts,failed,2,10,,student-002/{NAME},",
        f"student-003,warp_starts,passed,10,10,,student-003/{NAME},",
    ]
    result = result_of(out, "student-002")
    assert (result["status"], result["score"]) == ("failed", 2)
    assert result["seed"] == json.loads((out / "batch.json").read_text())["seed"]
    assert all(result[key] for key in ("source_hash", "rubric_hash", "toolkit", "warpgrade"))
    assert (out / "sources/warp_starts/student-002" / NAME).read_bytes() == WRONG
    assert out.stat().st_mode & 0o077 == 0


def test_feedback_holds_nothing_hidden_and_nothing_of_others(tmp_path, out):
    files = {
        "first/echo_word.cu": answer("echo_fixed"),
        "second/echo_word.cu": answer("echo_fixed"),
        "third/echo_word.cu": ECHO,
    }
    batch(lay_out(tmp_path / "download", files), out, "--seed", "7")
    assert grades(out, "echo_word")["first"] == ("failed", "1.5")
    assert "confidential-7" in (out / "index.html").read_text()
    handed_back = sorted((out / "feedback/first").iterdir())
    assert [path.suffix for path in handed_back] == [".html", ".json", ".txt"]
    for path in handed_back:
        text = path.read_text()
        assert "Repeats any word" in text
        assert not re.search(r"confidential|second/|third|" + re.escape(str(tmp_path)), text)


def test_hostile_names_stay_text(tmp_path, out):
    names = [
        "=1+1",
        "+a",
        "-b",
        "@c",
        'd;=e,"f"',
        "g\nh\x1b[2J",
        "Case",
        "case",
        "x" * 250,
        "x" * 251,
        "$(i)",
        "j\tk",
    ]
    done = batch(write(tmp_path / "class.zip", zipped({f"{name}/{NAME}": RIGHT for name in names})), out)
    assert "\x1b" not in done.stdout + done.stderr
    assert list(grades(out).values()) == [PASSED] * len(names)
    for name in ("grades.csv", "files.csv"):
        cells = [part for row in rows(out, name) for cell in row.values() for part in cell.split(";")]
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]
    assert len({path.name.lower() for path in (out / "feedback").iterdir()}) == len(names)


def test_only_what_changed_is_graded_again(tmp_path, download, out):
    course = copy_of_course(tmp_path)
    write(download / "student-001/echo_word.cu", ECHO)
    assert len(graded_now(batch(download, out, "--seed", "7", course=course))) == 4
    assert graded_now(batch(download, out, course=course)) == []

    write(download / "student-003" / NAME, answer("crash"))
    assert graded_now(batch(download, out, course=course)) == ["student-003, warp_starts"]
    assert grades(out)["student-003"] == ZERO
    assert (out / "sources/warp_starts/student-003" / NAME).read_bytes() == answer("crash")

    rubric = course / "rubrics/warp_starts.yaml"
    rubric.write_text(rubric.read_text().replace("points: 2", "points: 4"))
    assert graded_now(batch(download, out, course=course)) == [
        f"student-00{n}, warp_starts" for n in (1, 2, 3)
    ]
    assert grades(out)["student-002"] == ("failed", "4")
    assert result_of(out, "student-002")["seed"] == result_of(out, "student-001", "echo_word")["seed"] == 7


def test_damaged_state_is_made_again(download, out):
    batch(download, out)
    before = published(out)
    for path in [
        *out.glob("state/records/*"),
        *out.glob("state/submissions/*"),
        out / "state/plan.jsonl",
        out / "grades.csv",
    ]:
        path.write_bytes(path.read_bytes()[:40])
    batch(download, out)
    assert published(out) == before


def test_a_record_with_one_digit_changed_is_made_again(download, out):
    batch(download, out)
    for path in out.glob("state/records/*"):
        path.write_bytes(path.read_bytes().replace(b'"failed", "score": 2,', b'"failed", "score": 3,'))
    assert graded_now(batch(download, out)) == ["student-002, warp_starts"]
    assert grades(out)["student-002"] == PARTLY


def test_a_partly_graded_submission_has_no_score(tmp_path, download, out):
    course = copy_of_course(tmp_path)
    write(
        course / "rubrics/warp_starts.yaml",
        "version: 1\nchecks:\n  - {name: Short, points: 1, source: {forbid: main}}\n  - {name: Same, points: 9, output: {same_as: solution}}\n",
    )
    write(course / "solutions" / NAME, answer("crash"))
    said = batch(download, out, course=course, status=3).stdout
    assert set(grades(out).values()) == {UNGRADED}
    assert "student-001, warp_starts: It has 0 of 10 points so far; 'Same' could not be graded" in said


def test_a_failed_write_loses_nothing(tmp_path, download, out):
    """A limit on files' size stands in for a full disk, and fails one write after another as it grows."""
    batch(download, tmp_path / "whole")
    stops = 0
    for limit in (10, 200, 1000, 4000, 12000):

        def set_limit(limit=limit):
            resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

        with start_batch(download, out, preexec_fn=set_limit) as running:
            stops += "cannot write" in running.stderr.read()
            assert running.wait() == 3
        assert not (out / "grades.csv").exists()
    assert stops >= 4
    batch(download, out)
    assert published(out) == published(tmp_path / "whole")


@pytest.mark.slow
@pytest.mark.parametrize("what", ["output", "temporary"])
def test_a_disk_that_fills_loses_nothing(tmp_path, out, what):
    download, disk = tmp_path / "class.zip", tmp_path / "disk"
    intended = generate_class(download, 30)
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=128k", "tmpfs", disk], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a small disk")
    env = {"TMPDIR": disk, "XDG_CACHE_HOME": tmp_path / "cache"} if what == "temporary" else {}
    out = out if what == "temporary" else disk / "out"
    try:
        batch(download, out, env=env, status=3)
        subprocess.run(["mount", "-o", "remount,size=256m", disk], check=True)
        batch(download, out, env=env)
        assert grades(out) == intended
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_folder_has_one_writer_and_a_dead_worker_costs_no_grade(download, out):
    write(download / "student-002" / NAME, answer("sleeper"))
    with start_batch(download, out, "-j", "1", "--no-cache") as running:
        read_until(running, "grading")
        running.send_signal(signal.SIGSTOP)
        assert "in use by another batch" in batch(download, out, status=3).stderr
        assert "in use by another batch" in warpgrade("merge", out, "--out", out).stderr
        running.send_signal(signal.SIGCONT)
        worker = wait_until(lambda: [child for child in children_of(running.pid) if children_of(child)])[-1]
        os.kill(worker, signal.SIGKILL)
        assert running.wait() == 0
    assert grades(out) == {"student-001": PASSED, "student-002": ZERO, "student-003": PASSED}


def test_a_folder_of_another_kind_or_version_is_left_alone(download, out):
    write(out / "grades.csv", "mine")
    assert "no batch wrote" in batch(download, out, status=2).stderr
    write(out / "batch.json", '{"format": "warpgrade batch", "version": 99}')
    assert "version 99" in batch(download, out, status=2).stderr
    assert (out / "grades.csv").read_text() == "mine"
    assert "over the download" in batch(download, download, status=2).stderr


def test_the_output_may_lie_in_the_download(download):
    for _ in range(2):
        batch(download, download / "graded")
        assert list(grades(download / "graded")) == ["student-001", "student-002", "student-003"]


def test_without_a_file_boundary_it_refuses(download, out):
    env = {"WARPGRADE_BOUNDARY": "none"}
    assert "--unconfined" in batch(download, out, env=env, status=3).stderr
    assert not out.exists()
    batch(download, out, "--unconfined", env=env)
    assert grades(out)["student-002"] == PARTLY


def test_submissions_cannot_read_the_download_or_the_grades(tmp_path, download, out):
    batch(download, out)
    write(download / "neighbour" / NAME, f'#include "{download}/student-001/{NAME}"\n')
    write(download / "snooper" / NAME, f'#include "{out}/sources/warp_starts/student-001/{NAME}"\n')
    batch(download, out)
    assert grades(out)["neighbour"] == grades(out)["snooper"] == ZERO
    batch(download, tmp_path / "control", "--unconfined", "--no-cache", env={"WARPGRADE_BOUNDARY": "none"})
    assert grades(tmp_path / "control")["neighbour"] == grades(tmp_path / "control")["snooper"] == PASSED


def test_a_terminal_gets_a_bar(download, out):
    ours, theirs = pty.openpty()
    with start_batch(download, out, stderr=theirs, env={"TERM": "xterm"}) as running:
        assert running.wait() == 0
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    assert re.search(r"\r\[[#.]+\] \d/3", shown) and "student-001" not in shown


def test_shards_that_never_meet_merge_into_the_same_batch(tmp_path, out):
    download = tmp_path / "class.zip"
    generate_class(download, 30)
    roster = write(tmp_path / "roster.txt", "".join(f"student-{number:03}\n" for number in range(1, 33)))
    shards = [tmp_path / f"shard-{number}" for number in (1, 2, 3)]
    for number, shard in enumerate(shards, 1):
        batch(download, shard, "--shard", f"{number}/3", "--roster", roster)
        batch(download, tmp_path / "in turn", "--shard", f"{number}/3", "--roster", roster)
    batch(download, tmp_path / "whole", "--roster", roster)
    assert sorted(student for shard in shards for student in grades(shard)) == list(
        grades(tmp_path / "whole")
    )

    lacking = warpgrade("merge", *shards[:2], "--out", out)
    assert lacking.returncode == 2 and "a shard is missing" in lacking.stderr and not out.exists()
    assert (
        warpgrade("merge", *reversed(shards), shards[0], "--out", out, env={"PATH": "/nowhere"}).returncode
        == 0
    )
    assert published(out) == published(tmp_path / "whole") == published(tmp_path / "in turn")
    assert graded_now(batch(download, out, "--roster", roster)) == []


def test_merge_refuses_what_does_not_belong_together(tmp_path, download, out):
    first, second = tmp_path / "first", tmp_path / "second"
    batch(download, first, "--shard", "1/2", "--seed", "1")
    batch(download, second, "--shard", "2/2", "--seed", "2")
    assert "--seed 1" in warpgrade("merge", first, second, "--out", out).stderr
    batch(download, second, "--shard", "2/2", "--seed", "1")
    for record in second.glob("state/records/*"):
        record.unlink()
    assert "has not finished" in warpgrade("merge", first, second, "--out", out).stderr
    assert "not a batch's output" in warpgrade("merge", first, download, "--out", out).stderr
    assert not out.exists()


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--shard", "0/2"], "I/N"),
        (["--shard", "3/2"], "I/N"),
        (["--due", "03/01/2026"], "2026-03-01"),
        (["--exercise", "warp_start"], "warp_starts"),
        (["--roster", "absent.csv"], "absent.csv"),
        (["--slurm", "--shard", "1/2"], "--tasks"),
        (["--", "--mem=1G"], "--slurm"),
    ],
)
def test_wrong_usage(download, out, flags, complaint):
    assert complaint in batch(download, out, *flags, status=2).stderr


@pytest.mark.parametrize(("reason", "is_hopeless"), [("Priority", False), ("QOSMaxCpuPerJobLimit", True)])
def test_a_pending_slurm_job_says_why_and_a_hopeless_one_is_cancelled(
    tmp_path, download, out, reason, is_hopeless
):
    tools = {
        "sbatch": "echo 42",
        "squeue": f"echo 'task 42_[1-2] PENDING {reason}'",
        "scancel": f"touch {tmp_path}/cancelled",
    }
    for name, line in tools.items():
        write(tmp_path / "bin" / name, f"#!/bin/sh\n{line}\n").chmod(0o755)
    with start_batch(
        download, out, "--slurm", env={"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    ) as running:
        assert "is waiting" in read_until(running, reason)
        if not is_hopeless:
            running.send_signal(signal.SIGINT)
        assert ("can never start" in running.stderr.read()) == is_hopeless
        assert running.wait() == 3
    assert (tmp_path / "cancelled").exists()
