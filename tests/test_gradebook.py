"""The instructor's own files: roster, adjustments and gradebook."""

import json

import pytest
from classroom import ECHO, MISSING, PARTLY, PASSED, RIGHT, UNGRADED, WRONG, batch, grades, lay_out, rows
from support import FIXTURES, warpgrade, write

NAME = "warp_starts.cu"
CANVAS = {
    f"onestudent_101_1_{NAME}": RIGHT,
    "onestudent_101_2_echo_word.cu": ECHO,
    f"twoélève_102_3_{NAME}": WRONG,
    "threestudent_103_4_lab.zip/": b"",
    f"threestudent_103_4_lab.zip/a/{NAME}": RIGHT,
    f"threestudent_103_4_lab.zip/b/{NAME}": WRONG,
    f"fourstudent_104_5_{NAME}": RIGHT,
    f"guest_199_6_{NAME}": RIGHT,
}
MOODLE = {
    f"Student One_11_assignsubmission_file/{NAME}": RIGHT,
    "Student One_11_assignsubmission_file/echo_word.cu": ECHO,
    f"Élève Two_12_assignsubmission_file/{NAME}": WRONG,
}
FOLDERS = {f"student-001/{NAME}": RIGHT, f"student-002/{NAME}": WRONG}


def export(name):
    return (FIXTURES / "batch" / f"{name}.csv").read_text()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(tmp_path, out):
    def run_with(files, flag, content, *flags, **options):
        download = tmp_path / "download"
        if not download.exists():
            lay_out(download, files)
        return batch(download, out, flag, write(tmp_path / "mine.csv", content), *flags, **options)

    return run_with


SAVED = {
    "as exported": lambda text: text.encode(),
    "with a BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "in Windows-1252": lambda text: text.encode("cp1252"),
    "as Unicode text": lambda text: text.replace(",", "\t").replace("\t ", ", ").encode("utf-16"),
    "with semicolons": lambda text: (
        text.replace(",", ";").replace("; ", ", ").replace(".00", ",00").replace(".5", ",5").encode()
    ),
    "under a title": lambda text: f"sep=,\nGrades, spring\n\n{text}\n,,,\n".encode(),
    "with no last newline": lambda text: text.rstrip("\n").encode(),
}


@pytest.mark.parametrize("saved", SAVED)
def test_canvas_export_is_filled_and_otherwise_untouched(run, out, saved):
    save, text = SAVED[saved], export("canvas_gradebook")
    said = run(CANVAS, "--gradebook", save(text), status=3).stdout
    expected = text.replace("7.00,,,", "7.00,10,2.5,").replace("8.00,,,", "8.00,2,,")
    assert (out / "gradebook.csv").read_bytes() == save(expected)
    for listed in (
        "any row (1):\n    guest",
        "any submission (1):\n    Five, Student",
        "ungraded (1):\n    Three, Student",
    ):
        assert listed in said


def test_a_column_takes_a_sum_and_can_be_scaled(run, out):
    def quiz():
        return [row["Quiz 1 (501)"] for row in rows(out, "gradebook.csv")][2:5]

    text = export("canvas_gradebook")
    assert (
        "out of 12.5, but that column is out of 25"
        in run(CANVAS, "--gradebook", text, "--column", "Quiz 1", status=3).stdout
    )
    assert quiz() == ["12.5", "2", "9.00"]
    run(CANVAS, "--gradebook", text, "--column", "quiz 1=warp_starts+echo_word", "--scale", status=3)
    assert quiz() == ["25", "4", "9.00"]


def test_an_unclear_column_is_asked_for_before_any_grading(run, out):
    done = run(CANVAS, "--gradebook", export("canvas_gradebook").replace(": Warp Starts", ""), status=2)
    assert "--column" in done.stderr and "'Lab 1 (502)'" in done.stderr and "Current Score" not in done.stderr
    assert not list(out.glob("state/records/*"))
    assert "save it as CSV" in run(CANVAS, "--gradebook", b"PK\3\4\0\0", status=2).stderr


@pytest.mark.parametrize(
    ("name", "column", "scores"),
    [
        ("moodle_worksheet", "Grade", ["12.5", "2", ""]),
        ("moodle_worksheet_german", "Bewertung", ["12,5", "2", ""]),
        ("moodle_grades", "Assignment: Lab 1 (Real)", ["12.5", "2", "-"]),
    ],
)
def test_moodle_exports(run, out, name, column, scores):
    before = rows(FIXTURES / "batch", f"{name}.csv")
    run(MOODLE, "--gradebook", export(name))
    after = rows(out, "gradebook.csv")
    if "Feedback comments" in after[0]:
        assert after[1]["Feedback comments"].startswith("warp_starts: 2 / 10. Not passed: 'Lane 0 of each")
        after[1]["Feedback comments"] = ""
    assert after == [{**row, column: score} for row, score in zip(before, scores, strict=True)]


def test_a_moodle_group_s_score_goes_to_each_member(run, out):
    files = {f"Team A_4_assignsubmission_file/{NAME}": RIGHT, f"Team B_1_assignsubmission_file/{NAME}": WRONG}
    members = [
        "Participant 1,Student One,Team A",
        "Participant 2,Student Two,Team B",
        "Participant 3,Student Three,Team A",
        "Participant 4,Student Four,Team C",
    ]
    run(
        files,
        "--gradebook",
        "Identifier,Full name,Group,Grade,Maximum Grade\n" + "".join(f"{row},,10\n" for row in members),
    )
    assert [row["Grade"] for row in rows(out, "gradebook.csv")] == ["10", "2", "10", ""]
    batch(
        out.parent / "download",
        out,
        "--roster",
        out.parent / "mine.csv",
        "--gradebook",
        out.parent / "mine.csv",
    )
    assert grades(out) == {"Team A": PASSED, "Team B": PARTLY, "Student Four": MISSING}
    assert [row["Grade"] for row in rows(out, "gradebook.csv")] == ["10", "2", "10", ""]


def test_namesakes_are_not_guessed(run, out):
    text = "Name,Email,Lab\nA Twin,a@example.edu\nA Twin,b@example.edu\nOther,student-002@example.edu\n"
    assert "namesake (2)" in run({**FOLDERS, f"A Twin/{NAME}": RIGHT}, "--gradebook", text, status=3).stdout
    assert (out / "gradebook.csv").read_text() == text.replace("002@example.edu", "002@example.edu,2")


@pytest.mark.parametrize(
    "roster",
    [
        "student-001\nstudent-002\nstudent-003\nstudent-003\n",
        "\ufeffStudent\r\nSTUDENT-001 \r\n\r\nstudent-002\r\nstudent-003",
        "Name;E-mail\nThe First;student-001@example.edu\nThe Second;student-002@example.edu\nstudent-003;\n",
    ],
)
def test_whoever_is_on_the_roster_and_handed_in_nothing_is_missing(run, out, roster):
    said = run({**FOLDERS, f"guest/{NAME}": RIGHT}, "--roster", roster).stdout
    assert grades(out) == {
        "guest": PASSED,
        "student-001": PASSED,
        "student-002": PARTLY,
        "student-003": MISSING,
    }
    assert "guest, warp_starts: Not on the roster" in said
    assert json.loads((out / "feedback/student-003/warp_starts.json").read_text())["status"] == "missing"


def test_a_gradebook_serves_as_a_roster(run, out):
    run(CANVAS, "--roster", export("canvas_gradebook"), status=3)
    assert {student for student, grade in grades(out).items() if grade == MISSING} == {"Five, Student"}


def test_adjustments_survive_a_regrade_and_a_merge(tmp_path, run, out):
    files = {**FOLDERS, f"rivals/a/{NAME}": RIGHT, f"rivals/b/{NAME}": WRONG, f"student-003/{NAME}": WRONG}
    run(files, "--adjust", "student,exercise,points,reason\nrivals,warp_starts,+1,\n", status=3)
    assert grades(out)["rivals"] == UNGRADED
    marks = "Student;Exercise;Points;Reason\nstudent-001;warp_starts;-1,5;late\nstudent-002;warp_starts;7;right idea\nrivals;;10;a is meant\nstudent-003;warp_starts;+1;x\nstudent-003;warp_starts;+2;y\n"
    expected = {
        "rivals": PASSED,
        "student-001": ("failed", "8.5"),
        "student-002": ("failed", "7"),
        "student-003": ("failed", "5"),
    }
    run(files, "--adjust", marks)
    assert grades(out) == expected
    assert "from 2 to 7: right idea" in (out / "feedback/student-002/warp_starts.txt").read_text()
    assert "Keeping 5 adjustments" in batch(tmp_path / "download", out, "--timeout", "30").stderr
    assert warpgrade("merge", out, "--out", tmp_path / "merged").returncode == 0
    assert grades(out) == grades(tmp_path / "merged") == expected
    assert "empty" in run(files, "--adjust", "", status=2).stderr
    run(files, "--adjust", "student,exercise,points,reason\nanyone,echo_word,1,another batch's\n", status=3)
    assert grades(out)["student-002"] == PARTLY


def test_adjustments_may_have_wide_digits_and_a_row_of_totals(run, out):
    run(FOLDERS, "--adjust", "student,points\nstudent-001,－１０\u00a0％\nstudent-002,７\nTotal,7\n")
    assert grades(out) == {"student-001": ("failed", "9"), "student-002": ("failed", "7")}


@pytest.mark.parametrize(
    ("row", "complaint"),
    [
        ("studnet-001,warp_starts,1,", "did you mean 'student-001'"),
        ("student-001,lab,1,", "not one of this batch's exercises"),
        ("student-001,warp_starts,170%,", "more than"),
        ("student-001,warp_starts,seven,", "not a number"),
        ("student-001,warp_starts,70,", "more than"),
        ("student-001,warp_starts,7,5,why", "decimal point"),
        ('student-001,warp_starts,7,"why', "never closed"),
    ],
)
def test_a_wrong_adjustment_is_named_with_its_line(run, row, complaint):
    said = run(FOLDERS, "--adjust", f"student,exercise,points,reason\n\n{row}\n", status=2).stderr
    assert "mine.csv:3:" in said and complaint in said
