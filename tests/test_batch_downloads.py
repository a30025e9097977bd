"""Each platform's download, from its names to its gradebook and the feedback that it takes back."""

import json
import subprocess
import zipfile

import pytest
from classroom import ECHO, MISSING, PARTLY, PASSED, RIGHT, WRONG, batch, grades, rows, zipped
from support import write

NAME = "warp_starts.cu"
FEEDBACK = "warp_starts_feedback.txt"
CANVAS_HEAD = "Student,ID,SIS Login ID,Section,Lab 1 (4711)\n    Points Possible,,,,10.00\n"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def fill(tmp_path, out):
    """The gradebook's text after a batch with it as the roster too."""

    def fill_with(files, export, *flags, roster=None, **options):
        download, path = write(tmp_path / "class.zip", zipped(files)), write(tmp_path / "export.csv", export)
        listed = write(tmp_path / "roster.csv", roster or export)
        fill_with.said = batch(
            download, out, "--roster", listed, "--gradebook", path, *flags, **options
        ).stdout
        return (out / "gradebook.csv").read_bytes().decode()

    return fill_with


def returned(out):
    with zipfile.ZipFile(out / "feedback.zip") as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


@pytest.mark.parametrize("joiner", ["/", " - "])
def test_brightspace(fill, out, joiner):
    latest = "5001-77 - Élève One - Sep 25, 2026 1001 AM"
    files = {
        f"5001-77 - Élève One - Sep 24, 2026 1126 PM{joiner}{NAME}": WRONG,
        f"{latest}{joiner}{NAME}": RIGHT,
        f"5002-77 - Two, Student - 24 September, 2026 930{joiner}{NAME}": WRONG,
        "index.html": "",
    }
    export = (
        "OrgDefinedId,Username,Last Name,First Name,Lab 1 Points Grade <Numeric MaxPoints:20 Weight:5>,"
        "Labs Subtotal Numerator,Calculated Final Grade Numerator,End-of-Line Indicator\r\n"
        "#9001,#one,One,Élève,{},,,#\r\n#9002,#two,Two,Student,{},,,#\r\n#9003,#three,Three,Student,{},,,#\r\n"
    )
    assert fill(files, export.format("", "", ""), "--scale") == export.format(20, 4, 0)
    assert [row["submitted_at"] for row in rows(out)] == ["", "2026-09-24T09:30:00", "2026-09-25T10:01:00"]
    assert "10 / 10" in returned(out)[f"{latest}{joiner}{FEEDBACK}"]


def test_sakai(fill, out):
    one, two = "Lab 1/One, Student(one)", "Lab 1/Two, Student(two); Three, Student(three)"
    files = {
        f"{one}/Submission attachment(s)/{NAME}": WRONG,
        f"{one}/Feedback Attachment(s)/{NAME}": RIGHT,
        f"{one}/timestamp.txt": "20260924212600123",
        f"{two}/Submission attachment(s)/{NAME}": RIGHT,
        f"{two}/timestamp.txt": "2026-09-25T00:30:00Z",
        "Lab 1/Four, Student(four)/Submission attachment(s)/": "",
        "Lab 1/grades.csv": "",
    }
    export = (
        '"Lab 1","Points"\n\nDisplay ID,ID,Last Name,First Name,grade,Submission date,Late submission\n'
        + "".join(f"{login},{login},New,Name,{{}},,\n" for login in ("one", "two", "three", "four"))
    )
    flags = ["--due", "2026-09-24T23:59Z", "--late-penalty", "10%"]
    assert fill(files, export.format(*[""] * 4), *flags) == export.format(2, 9, 9, 0)
    assert list(returned(out)) == [f"{one}/Feedback Attachment(s)/{FEEDBACK}"]


@pytest.mark.parametrize(
    "export",
    [
        "Name,Mark\n"
        + "".join(
            f'"{name}",{{}}\n' for name in ("Müller, A [one]", "van Two, B [s_two]", "Three, C [three]")
        ),
        "update;usr_id;login;lastname;firstname;status;mark\n0;311;one;Müller;A;;{}\n0;312;s_two;van Two;B;;{}\n0;313;three;Three;C;;{}\n",
    ],
)
def test_ilias(fill, export):
    files = {f"Lab/Abgaben/Mueller_A_one_311/{NAME}": RIGHT, f"Lab/Abgaben/van_Two_B_s_two_312/{NAME}": WRONG}
    assert fill(files, export.format("", "", "")) == export.format(10, 2, 0)
    team = {name.replace("Abgaben/", "Abgaben/Team 4/"): content for name, content in files.items()}
    assert fill(team, export.format("", "", ""), status=3) == export.format(10, 2, "")


def test_folders_that_only_look_like_a_platform_s_keep_their_names(tmp_path, out):
    names = ["one_student_hw_12", "two_student_hw_12"]
    batch(write(tmp_path / "class.zip", zipped({f"{name}/{NAME}": RIGHT for name in names})), out)
    assert list(grades(out)) == names


@pytest.mark.parametrize(
    ("points", "full"), [("1,000", "1000"), ("1.000", "1000"), ("12.5", "12.5"), ("1,200.5", "1200.5")]
)
def test_blackboard_s_totals(fill, points, full):
    export = (
        '"Last Name","First Name","Username","Weighted Total [Total Pts: up to 0 Percentage] |1",'
        f'"Total [Total Pts: up to 2,000 Score] |2","Lab 1 [Total Pts: {points} Score] |4711"\n"One","Student","one","","",'
    )
    files = {f"Lab 1_one_attempt_2026-03-01-23-10-00_{NAME}": RIGHT}
    assert fill(files, export + '"Needs Grading"\n', "--scale") == f"{export}{full}\n"
    assert f"Needs Grading is now {full}" in fill.said


def test_canvas_s_anonymous_work_needs_a_roster_with_its_codes(fill, out):
    files = {f"anon_aB3dE_9001_{NAME}": RIGHT, f"LATE_anon_Zx9Qw_9002_{NAME}": WRONG}
    export = CANVAS_HEAD + '"One, A",101,one,A,{}\n"Two, B",102,two,A,{}\n"Three, C",103,three,A,{}\n'
    assert fill(files, export.format("", "", ""), status=3) == export.format("", "", "")
    assert list(returned(out)) == [f"anon_Zx9Qw_9002_{FEEDBACK}", f"anon_aB3dE_9001_{FEEDBACK}"]
    roster = "name,login\naB3dE,one\nZx9Qw,two\nThree,three\n"
    assert fill(files, export.format("", "", ""), roster=roster) == export.format(10, 2, 0)


def test_a_canvas_group_s_other_members_get_no_zero(fill, out):
    files = {f"team_1_101_9001_{NAME}": RIGHT, f"threec_103_9002_{NAME}": WRONG}
    export = (
        CANVAS_HEAD
        + '"One, A",101,one,A,{}\n"Two, B",102,two,A,{}\n"Three, C",103,three,A,{}\n"Four, D",104,four,A,{}\n'
    )
    assert fill(files, export.format(*[""] * 4), status=3) == export.format(10, "", 2, "")
    assert "team_1, in the row of One, A" in fill.said
    roster = 'name,canvas_user_id,login_id,group_name\n"One, A",101,one,Team 1\n"Two, B",102,two,Team 1\n"Three, C",103,three,\n"Four, D",104,four,\n'
    assert fill(files, export.format(*[""] * 4), roster=roster) == export.format(10, 10, 2, 0)
    assert list(returned(out)) == [f"team1_101_9001_{FEEDBACK}", f"threec_103_9002_{FEEDBACK}"]


@pytest.mark.parametrize("name", ["élèveone", "lveone", "eleveone", "oneélève"])
def test_a_student_s_own_name_is_not_taken_for_a_group_s(fill, name):
    export = CANVAS_HEAD + '"Élève, One",101,s1,A,{}\n"Two, B",102,s2,A,{}\n'
    assert fill({f"{name}_101_9001_{NAME}": RIGHT}, export.format("", "")) == export.format(10, 0)


@pytest.mark.parametrize("label", ["Points Possible", "Points\xa0Possible", "Možné body", "满分"])
def test_canvas_s_row_of_points_is_known_in_any_language_and_with_split_names(fill, out, label):
    export = f"LastName,FirstName,ID,Section,Lab 1 (4711),Celkem\n    {label},,,,100.00,(jen ke čtení)\nOne,Student,101,A,{{}},\n"
    assert fill({f"onestudent_101_9001_{NAME}": RIGHT}, export.format(""), "--scale") == export.format(100)
    assert list(grades(out)) == ["onestudent"]


WORKSHEETS = {
    "English": (
        "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Grade can be changed,Last modified (submission),Last modified (grade),Feedback comments",
        "Participant ",
        "Submitted for grading",
        "1 day 2 hours late",
        "{day} March 2026, 1:59 AM",
    ),
    "Polish": (
        "Identyfikator,Imię i nazwisko,E-mail,Stan,Grupa,Ocena,Maksymalna ocena,Ocena może być zmieniona,Ostatnia modyfikacja (praca),Ostatnia modyfikacja (ocena),Komentarz zwrotny",
        "Uczestnik",
        "Przesłane do oceny",
        "Opóźnienie 1 dzień 2 godzin",
        "wtorek, {day} marca 2026, 01:59",
    ),
    "Turkish": (
        "Kimlik,Tam adı,E-posta adresi,Durum,Grup,Not,En yüksek not,Not değiştirilebilir,Son düzenleme (gönderim),Son düzenleme (not),Geribildirim yorumları",
        "Katılımcı",
        "Notlandırılması için gönderildi",
        "1 gün 2 saat sonrası",
        "{day} Mart 2026, Salı, 01:59",
    ),
}


@pytest.mark.parametrize("due", [[], ["--due", "2026-03-01"]])
@pytest.mark.parametrize("language", WORKSHEETS)
def test_moodle_s_worksheet_gives_groups_and_lateness_and_takes_comments(fill, out, language, due):
    header, word, status, late, time = WORKSHEETS[language]
    members = [(7, "Let's Go", 3), (8, "Let's Go", 3), (9, "R&D: 2", 1)]
    export = f"{header}\n" + "".join(
        f'{word}{number},Student {number},s{number}@example.edu,{status}{f" - {late}" * (day == 3)},{group},,10.00,x,"{time.format(day=day)}",-,\n'
        for number, group, day in members
    )
    files = {f"Lets Go_9_assignsubmission_file/{NAME}": RIGHT, f"RD 2_7_assignsubmission_file/{NAME}": WRONG}
    fill(files, export, "--late-penalty", "10%", *due)
    filled = [list(row.values()) for row in rows(out, "gradebook.csv")]
    assert [row[5] for row in filled] == ["8", "8", "2"]
    assert filled[1][-1].startswith("warp_starts: 8 / 10. Late by 2 days")
    assert "10 - 2 = 8" in returned(out)[f"Lets Go_9_assignsubmission_file/{FEEDBACK}"]


def test_a_column_that_is_named_after_one_exercise_gets_only_that(fill):
    files = {
        f"{name}_{file}": content
        for name in ("one_101_1", "two_102_2")
        for file, content in ((NAME, RIGHT), ("echo_word.cu", ECHO))
    }
    export = "Student,ID,Section,Warp starts (4711)\none,101,A,{0}\ntwo,102,A,{0}\n"
    assert (
        fill(files, export.format(""))
        == fill(files, export.format(""), "--column", "Warp starts")
        == export.format(10)
    )
    fill(files, export.format(""), "--exercise", "echo_word", status=2)


@pytest.mark.slow
def test_the_locale_changes_no_grade(tmp_path, out):
    made = subprocess.run(
        ["localedef", "-i", "tr_TR", "-f", "UTF-8", tmp_path / "tr_TR.UTF-8"], capture_output=True
    )
    if made.returncode:
        pytest.skip("needs the package locales")
    download = write(
        tmp_path / "class.zip", zipped({"one/LAB.ZIP": zipped({NAME: RIGHT}), f"two/{NAME}": WRONG})
    )
    batch(download, out, env={"LOCPATH": tmp_path, "LC_ALL": "tr_TR.UTF-8"})
    assert grades(out) == {"one": PASSED, "two": PARTLY}


def test_the_folders_in_submit_decide(tmp_path, out):
    course = tmp_path / "course"
    write(
        course / "rubrics/second.yaml",
        "version: 1\nsubmit: HW2/task.cu\nchecks:\n  - {name: Runs, points: 10, launch: {grid: 2}}\n",
    )
    other = RIGHT.replace(b"<<<2", b"<<<3")
    files = {
        "both/term/HW1/task.cu": other,
        "both/term/HW2/task.cu": RIGHT,
        "behind/HW1/task.cu": RIGHT,
        "flat/task.cu": RIGHT,
        "renamed/homework/task.cu": RIGHT,
    }
    said = batch(write(tmp_path / "class.zip", zipped(files)), out, course=course).stdout
    assert grades(out, "second") == {"both": PASSED, "behind": MISSING, "flat": PASSED, "renamed": PASSED}
    assert [name for name in ("both", "behind", "flat", "renamed") if f"{name}, second" in said] == [
        "behind",
        "renamed",
    ]


def notebook(*cells):
    listed = [
        {"cell_type": "code", "source": cell.splitlines(keepends=True), "outputs": []} for cell in cells
    ]
    return json.dumps({"nbformat": 4, "cells": listed})


def test_notebooks_answer_the_exercises_whose_files_they_write(tmp_path, out):
    starts, echo = f"%%writefile {NAME}\n{RIGHT.decode()}", f"%%writefile echo_word.cu\n{ECHO.decode()}"
    files = {
        "class/one/Untitled3.ipynb": notebook(f"%%writefile {NAME}\n{WRONG.decode()}", starts, echo),
        "class/two/lab.zip": zipped({"lab.ipynb": notebook(f"%%cuda\n{RIGHT.decode()}")}),
        "class/three/kernel.cu": WRONG,
        "class/three/plots.ipynb": notebook("print(1)"),
        f"class/four/{NAME}": RIGHT,
        "grading.ipynb": notebook("print(1)"),
    }
    batch(write(tmp_path / "download.zip", zipped(files)), out)
    assert grades(out) == {"one": PASSED, "two": PASSED, "three": PARTLY, "four": PASSED}
    assert grades(out, "echo_word")["one"] == ("passed", "2.5")
