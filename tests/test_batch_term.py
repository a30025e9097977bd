"""Late work, marks by hand and regrades, alone and over a whole term."""

import csv
import io
import json
import random
import shutil
import signal

import pytest
from classroom import (
    ECHO,
    PARTLY,
    PASSED,
    RIGHT,
    UNGRADED,
    WRONG,
    batch,
    copy_of_course,
    grades,
    lay_out,
    read_until,
    rows,
    start_batch,
    zipped,
)
from support import warpgrade, write

NAME = "warp_starts.cu"
DUE = ["--due", "2026-03-01 23:59", "--late-penalty", "10%"]
BY_HAND = "\n  - {name: Is easy to read, points: 2, manual: true}\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def attempt(student, time):
    return f"Lab_{student}_attempt_2026-03-{time}_{NAME}"


def scores(out):
    return {student: score for student, (_, score) in grades(out).items()}


def feedback(out, student, exercise="warp_starts"):
    return " ".join((out / "feedback" / student / f"{exercise}.txt").read_text().split())


def test_each_day_begun_costs_and_the_best_attempt_counts(tmp_path, out):
    files = {
        attempt("punctual", "01-23-59-59"): RIGHT,
        attempt("barely", "02-00-00-00"): RIGHT,
        attempt("day", "02-23-59-59"): RIGHT,
        attempt("days", "03-00-00-00"): RIGHT,
        attempt("never", "20-00-00-00"): RIGHT,
        attempt("improved", "01-10-00-00"): WRONG,
        attempt("improved", "04-10-00-00"): RIGHT,
        attempt("spoiled", "01-10-00-00"): RIGHT,
        attempt("spoiled", "01-11-00-00"): WRONG,
        attempt("spoiled", "02-10-00-00"): RIGHT,
    }
    download = lay_out(tmp_path / "download", files)
    batch(download, out, *DUE)
    expected = {
        "punctual": "10",
        "barely": "9",
        "day": "9",
        "days": "8",
        "never": "0",
        "improved": "7",
        "spoiled": "10",
    }
    assert scores(out) == expected
    assert "at 10% of 10 points a day: 10 - 3 = 7" in feedback(out, "improved")
    assert (out / "sources/warp_starts/improved" / NAME).read_bytes() == RIGHT
    for shard in ("1/2", "2/2"):
        batch(download, tmp_path / shard[0], *DUE, "--grace", "15m", "--shard", shard)
    assert warpgrade("merge", tmp_path / "1", tmp_path / "2", "--out", out).returncode == 0
    assert scores(out) == {**expected, "barely": "10"}
    assert [list(row.values())[:4] for row in rows(out, "changes.csv")] == [
        ["barely", "warp_starts", "9", "10"]
    ]


@pytest.mark.parametrize(
    "table",
    [
        "student,due\none,2026-03-15\n",
        "one,2026-03-15 18:00\n",
        "Extensions\n\nStudent;Exercise;New deadline\none;;15.03.2026\none;echo_word;01.04.2026\n",
        "student\tdue\none\t3/15/26 11:59 PM\n",
        "student,due\none,Sunday, March 15, 2026\nnobody,2026-03-15\n",
        "student,due,exercise\none,+2 weeks,warp_starts\none,2026-04-01,\n",
    ],
)
def test_an_extension_however_it_is_written(tmp_path, out, table):
    download = lay_out(
        tmp_path / "download", {attempt(name, "16-10-00-00"): RIGHT for name in ("one", "two")}
    )
    batch(download, out, *DUE, "--extensions", write(tmp_path / "extensions.csv", table))
    assert scores(out) == {"one": "9", "two": "0"}


@pytest.mark.parametrize(
    ("flags", "table", "complaint"),
    [
        (DUE, "student,due\none,3/4/2026\n", "extensions.csv:2: '3/4/2026' is not a time"),
        (DUE, "student,due\none,15 March\n", "'15 March' is not a time"),
        (DUE, "student,due\none,2 working days\n", "'2 working days' is not a time"),
        (DUE, "student,due,exercise\none,2026-03-04,lab\n", "not one of this batch's exercises"),
        (DUE, "student,until when\none,2026-03-04\n", "no column headed 'due'"),
        (["--late-penalty", "10%"], "student,due\n", "need --due"),
        (["--late-penalty", "0.1"], "student,due\n", "such as 10%"),
        (["--grace", "15"], "student,due\n", "such as 15m"),
    ],
)
def test_a_wrong_late_policy_is_named(tmp_path, out, flags, table, complaint):
    download = lay_out(tmp_path / "download", {attempt("one", "16-10-00-00"): RIGHT})
    assert (
        complaint
        in batch(
            download, out, *flags, "--extensions", write(tmp_path / "extensions.csv", table), status=2
        ).stderr
    )


def test_canvas_s_late_mark_costs_one_day_and_is_listed(tmp_path, out):
    files = {f"one_LATE_101_1_{NAME}": RIGHT, f"two_LATE_102_2_{NAME}": RIGHT, f"three_103_3_{NAME}": RIGHT}
    extensions = write(tmp_path / "extensions.csv", "two,2026-03-04\n")
    said = batch(lay_out(tmp_path / "download", files), out, *DUE, "--extensions", extensions).stdout
    assert scores(out) == {"one": "9", "two": "10", "three": "10"}
    assert "so one day is counted" in said and "so no penalty is taken" in said


def course_with_a_manual_check(tmp_path):
    course = copy_of_course(tmp_path)
    with open(course / "rubrics/warp_starts.yaml", "a") as rubric:
        rubric.write(BY_HAND)
    return course


def test_marks_by_hand(tmp_path, out):
    course = course_with_a_manual_check(tmp_path)
    download = lay_out(
        tmp_path / "download", {f"{name}/{NAME}": RIGHT for name in "abcd"} | {f"e/{NAME}": WRONG}
    )
    export = write(tmp_path / "export.csv", "Student,Lab\na,\nb,\nc,\nd,\ne,\n")
    done = batch(download, out, "--gradebook", export, course=course, status=3)
    assert set(grades(out).values()) == {UNGRADED} and "5 submissions must still be marked" in done.stderr
    assert (out / "gradebook.csv").read_text() == export.read_text()
    marks = write(
        tmp_path / "marks.csv",
        "student,exercise,check,points,line,reason\n"
        "a,warp_starts,is easy to read,2,,\n"
        "b,warp_starts,Is easy to read,25%,,Name your constants\n"
        "b,warp_starts,,,7,This one\n"
        "b,warp_starts,,-25%,,Shared the code\n"
        "c,warp_starts,,EX,,Ill\n"
        "d,warp_starts,,75%,,\n"
        "e,warp_starts,Is easy to read,1,,\n"
        "e,warp_starts,Lane 0 of each warp says where it starts,+4,,Nearly\n",
    )
    done = batch(download, out, "--gradebook", export, "--adjust", marks, course=course)
    assert "[1/" not in done.stderr
    assert (out / "gradebook.csv").read_text() == "Student,Lab\na,12\nb,7.5\nc,EX\nd,9\ne,7\n"
    assert (grades(out)["a"], grades(out)["c"]) == (("passed", "12"), ("excused", ""))
    assert "0.5 of 2: Name your constants." in feedback(out, "b") and "line 7: This one" in feedback(out, "b")
    assert "must still be marked" not in feedback(out, "c") + feedback(out, "d")
    assert "Name your" not in feedback(out, "a")
    result = json.loads((out / "feedback/b/warp_starts.json").read_text())
    assert (result["score"], result["checks"][-1]["score"]) == (7.5, 0.5)
    for row, complaint in [
        ("Is neat,1", "has no check 'Is neat'"),
        ("Is easy to read,3", "check's 2 points"),
    ]:
        write(marks, f"student,check,points\na,{row}\n")
        assert complaint in batch(download, out, "--adjust", marks, course=course, status=2).stderr


@pytest.mark.parametrize("seed", range(3))
def test_adjustments_come_through_any_reruns(tmp_path, out, seed):
    chance = random.Random(seed)
    download = lay_out(
        tmp_path / "download",
        {f"twin_101_1_{NAME}": WRONG, f"other_102_2_{NAME}": RIGHT, "other_102_3_echo_word.cu": ECHO},
    )
    roster = [
        "--roster",
        write(tmp_path / "roster.csv", "Student,ID,Section\ntwin,101,A\nother,102,A\nabsent,104,A\n"),
    ]
    marks = write(
        tmp_path / "marks.csv", "student,exercise,points\ntwin,warp_starts,7\nabsent,warp_starts,5\n"
    )
    batch(download, out, *roster, "--adjust", marks)

    def merge_again():
        batch(download, tmp_path / "whole", *roster)
        assert warpgrade("merge", tmp_path / "whole", "--out", out).returncode == 0

    reruns = [
        lambda: batch(download, out, "--exercise", "echo_word"),
        lambda: batch(
            download, out, "--exercise", "echo_word", "--adjust", write(marks, "other,echo_word,1\n")
        ),
        lambda: batch(download, out),
        lambda: batch(download, out, "--shard", "2/2"),
        lambda: write(download / f"twin_LATE_103_4_{NAME}", RIGHT),
        lambda: write(download / "absent_104_5_echo_word.cu", ECHO),
        lambda: write(out / "state/plan.jsonl", ""),
        lambda: shutil.rmtree(out / "state/records", ignore_errors=True),
        merge_again,
    ]
    for rerun in chance.sample(reruns, len(reruns)):
        rerun()
    batch(download, out, *roster)
    assert scores(out) == {"absent": "5", "other": "10", "twin (101)": "7", "twin (103)": "10"}


def test_adjustments_that_go_are_listed(tmp_path, out):
    download = lay_out(tmp_path / "download", {f"one/{NAME}": WRONG, f"two/{NAME}": WRONG})
    marks = write(tmp_path / "marks.csv", "one,warp_starts,7,Nearly\ntwo,warp_starts,8,\n")
    batch(download, out, "--adjust", marks)
    done = batch(download, out, "--adjust", write(marks, "two,warp_starts,9,\n"))
    assert "does not have: one, warp_starts: 7 Nearly" in done.stderr and "have: two" not in done.stderr
    assert "2 grades changed, as changes.csv lists: one (7 to 2), two (8 to 9)." in done.stdout
    assert "No grade changed" in batch(download, out).stdout and rows(out, "changes.csv") == []
    stored = out / "state/adjustments"
    write(stored, stored.read_text().replace("9.0", "6.0"))
    assert "adjustments of earlier runs are dropped" in batch(download, out).stderr
    assert grades(out) == {"one": PARTLY, "two": PARTLY}


def test_a_term(tmp_path):
    """Three assignments for 60 students, each of which starts from the last one's gradebook."""
    course = course_with_a_manual_check(tmp_path)
    write(
        course / "rubrics/first.yaml",
        "version: 1\nchecks:\n  - {name: Launch, points: 10, launch: {grid: 2}}\n",
    )
    logins = [f"student{number:02}" for number in range(1, 61)]
    columns = [
        "First Points Grade <Numeric MaxPoints:10>",
        "Echo word Points Grade <Numeric MaxPoints:5>",
        "Lab 3 Points Grade <Numeric MaxPoints:12>",
    ]

    def table(header, lines):
        text = io.StringIO()
        csv.writer(text).writerows([header, *lines])
        return text.getvalue()

    def gradebook(cells):
        lines = [[f"#{login}", login.title(), "A", *cells[login], "#"] for login in logins]
        return table(["Username", "Last Name", "First Name", *columns, "End-of-Line Indicator"], lines)

    def folder(login, day):
        return f"{5000 + logins.index(login)}-77 - A {login.title()} - Mar {day}, 2026 926 PM"

    export = write(tmp_path / "export.csv", gradebook({login: [""] * 3 for login in logins}))
    intended = {login: ["10", "5", "12"] for login in logins}
    extensions = write(tmp_path / "extensions.csv", "student,due,exercise\nstudent02,2026-03-04,first\n")

    def week(number, files, *flags, roster=export):
        download = write(tmp_path / f"week{number}.zip", zipped(files))
        policy = [
            "--roster",
            roster,
            "--gradebook",
            export,
            "--late-penalty",
            "10%",
            "--extensions",
            extensions,
        ]
        return download, tmp_path / f"week{number}", *policy, "--due", f"2026-03-{7 * number - 6:02}", *flags

    # One is late, one has an extension, one hands in nothing, and the rubric turns out to be too strict.
    days = {"student01": 3, "student02": 3}
    files = {f"{folder(login, days.get(login, 1))}/first.cu": RIGHT for login in logins[:-1]}
    files[f"{folder('student03', 1)}/first.cu"] = RIGHT.replace(b"<<<2", b"<<<3")
    batch(*week(1, files), course=course)
    assert grades(tmp_path / "week1", "first")["A Student03"] == ("failed", "0")
    shutil.copy(tmp_path / "week1/gradebook.csv", export)
    write(
        course / "rubrics/first.yaml",
        "version: 1\nchecks:\n  - {name: Launch, points: 10, launch: {block: 96}}\n",
    )
    batch(*week(1, files), course=course)
    assert [row["student"] for row in rows(tmp_path / "week1", "changes.csv")] == ["A Student03"]
    shutil.copy(tmp_path / "week1/gradebook.csv", export)
    intended["student01"][0], intended["student60"][0] = "8", "0"

    # Two work as a group, and the batch is killed.
    files = {
        f"{folder(login, 8)}/echo_word.cu": ECHO + b"//" * (number % 3)
        for number, login in enumerate(logins[2:])
    }
    files["9001-78 - Pair 1 - A Student01 - Mar 8, 2026 926 PM/echo_word.cu"] = ECHO
    groups = table(
        ["Username", "Name", "Group"],
        [[login, f"A {login.title()}", "Pair 1" * (login in logins[:2])] for login in logins],
    )
    second = week(2, files, "--scale", roster=write(tmp_path / "groups.csv", groups))
    with start_batch(*second, "-j", "1", "--no-cache", course=course) as running:
        read_until(running, ", echo_word: ")
        running.send_signal(signal.SIGKILL)
    assert not (tmp_path / "week2/gradebook.csv").exists()
    assert "graded already" in batch(*second, course=course).stderr
    shutil.copy(tmp_path / "week2/gradebook.csv", export)

    # A check is marked by hand, and one student also hands in last week's file.
    files = {f"{folder(login, 15)}/{NAME}": WRONG if login == "student04" else RIGHT for login in logins}
    files[f"{folder('student05', 15)}/echo_word.cu"] = ECHO
    third = week(3, files, "--column", "Lab 3")
    batch(*third, course=course, status=3)
    marks = table(
        ["student", "check", "points"],
        [[login, "Is easy to read", 1 if login == "student06" else 2] for login in logins],
    )
    batch(*third, "--adjust", write(tmp_path / "marks.csv", marks), course=course)
    intended["student04"][2], intended["student06"][2] = "4", "11"
    assert (tmp_path / "week3/gradebook.csv").read_bytes().decode() == gradebook(intended)
    assert grades(tmp_path / "week3")["A Student05"][0] == PASSED[0]
