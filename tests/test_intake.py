"""Downloads as they come: whose file is whose, and which one is graded."""

import json
import os

import pytest
from classroom import (
    COURSE,
    ECHO,
    MISSING,
    PARTLY,
    PASSED,
    RIGHT,
    STARTER,
    UNGRADED,
    WRONG,
    ZERO,
    Link,
    arguments,
    batch,
    bomb,
    grades,
    lay_out,
    rows,
    tarred,
    zipped,
)
from support import warpgrade, write

NAME = "warp_starts.cu"
TWO = {"student-001": PASSED, "student-002": PARTLY}
FOLDERS = {f"student-001/{NAME}": RIGHT, f"student-002/{NAME}": WRONG}


def under(folder, files):
    return {f"{folder}/{name}": content for name, content in files.items()}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def grade(tmp_path, out):
    def grade_zip(files, *flags, **options):
        batch(write(tmp_path / "download.zip", zipped(files)), out, *flags, **options)
        return grades(out)

    return grade_zip


def accounts(out):
    return {row["file"]: (row["status"], row["reason"]) for row in rows(out, "files.csv")}


def notes(out):
    return {row["student"]: row["note"] for row in rows(out)}


LAYOUTS = {
    "folders": FOLDERS,
    "wrappers": {
        **under("lab 1/handed in", FOLDERS),
        "lab 1/README.txt": b"",
        "__MACOSX/lab 1/._x.cu": b"\0",
    },
    "repositories": {
        f"student-001/src/{NAME}": RIGHT,
        "student-001/.git/HEAD": b"",
        f"student-001/.history/{NAME}": WRONG,
        f"student-002/{NAME}": WRONG,
        f"student-002/exercises/{NAME}": STARTER,
        f"student-002/solutions/{NAME}": RIGHT,
        "student-002/solutions/echo_word.cu": ECHO,
        "student-002/rubrics/warp_starts.yaml": b"",
        "student-002/tests/echo_word/right.cu": ECHO,
    },
    "archives": {
        "student-001.zip": zipped({"lab/inner.zip": zipped({NAME: RIGHT})}),
        "student-002.tar.gz": tarred({f"./lab/{NAME}": WRONG}),
    },
    "flat": {f"student-001_{NAME}": RIGHT, "warp_starts-student-002.cu": WRONG},
    "by exercise": {f"warp_starts/student-001/{NAME}": RIGHT, f"warp_starts/student-002/{NAME}": WRONG},
    "beside its zip": {**under("lab", FOLDERS), "lab.zip": zipped(FOLDERS), NAME: RIGHT},
    "zip in a zip": {"mail/lab.zip": zipped(FOLDERS), "mail/note.txt": b""},
}


@pytest.mark.parametrize("form", ["folder", "zip", "tar"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_made_by_hand(tmp_path, out, layout, form):
    files, download = LAYOUTS[layout], tmp_path / "download"
    if form == "folder":
        lay_out(download, files)
    else:
        write(download, zipped(files) if form == "zip" else tarred(files))
    batch(download, out)
    assert grades(out) == TWO
    assert len(rows(out)) == 2
    listed = accounts(out)
    for name in files:
        assert any(name == path or (path.endswith("/") and name.startswith(path)) for path in listed), name
    assert all((status == "graded") != bool(reason) for status, reason in listed.values())
    assert [status for status, _ in listed.values()].count("graded") == 2


@pytest.mark.parametrize(
    "path",
    [
        f"student-001/{NAME}",
        f"student-001/src/{NAME}",
        f"student-001/lab/{NAME}",
        f"submissions/student-001/{NAME}",
        f"student-001/warp_starts/{NAME}",
    ],
)
def test_a_class_of_one_is_not_taken_for_a_wrapper(grade, path):
    assert grade({path: RIGHT}) == {"student-001": PASSED}


def test_nor_are_one_student_s_versions_taken_for_a_class(grade):
    assert grade({f"student-001/v1/{NAME}": RIGHT, f"student-001/v2/{NAME}": WRONG}, status=3) == {
        "student-001": UNGRADED
    }


@pytest.mark.parametrize("wrapper", ["", "lab 1/", "warp_starts/"])
@pytest.mark.parametrize("inside", [f"/{NAME}", f"_{NAME}"])
def test_sections_hold_students_and_keep_namesakes_apart(grade, wrapper, inside):
    answers = {
        "Section 1/student-001": RIGHT,
        "Section 1/twin": RIGHT,
        "sec-B/twin": WRONG,
        "recitation3/student-002": WRONG,
    }
    files = {f"{wrapper}{student}{inside}": answer for student, answer in answers.items()}
    assert grade(files) == {**TWO, "twin (Section 1)": PASSED, "twin (sec-B)": PARTLY}


def test_logins_that_look_like_sections_stay_students(grade):
    assert grade({f"sec12/lab/{NAME}": RIGHT, f"sec34/{NAME}": WRONG}) == {"sec12": PASSED, "sec34": PARTLY}


def test_a_student_s_own_solutions_folder_counts_but_the_course_s_does_not(grade, out):
    handout = {"rubrics/warp_starts.yaml": b"", f"exercises/{NAME}": STARTER}
    files = {
        **under("own", {**handout, f"solutions/{NAME}": WRONG}),
        **under("cloned", {**handout, f"solutions/{NAME}": RIGHT}),
    }
    assert grade(files) == {"own": PARTLY, "cloned": ZERO}
    assert f"solutions/{NAME}" in notes(out)["own"]


def test_files_named_only_after_students_need_the_exercise(tmp_path, out):
    download = lay_out(tmp_path / "download", {"student-001.cu": RIGHT, "student-002.cu": WRONG})
    assert "--exercise" in batch(download, out, status=2).stderr
    batch(download, out, "--exercise", "warp_starts")
    assert grades(out) == TWO


def test_canvas(grade, out):
    header = b"#pragma once\n" + RIGHT
    assert grade(
        {
            f"student001_101_9_{NAME}": WRONG,
            "student001_101_10_warp_starts-1.cu": RIGHT,
            f"student_002_LATE_102_11_{NAME}": WRONG,
            "学生_103_12_lab.zip": zipped({NAME: WRONG}),
            "学生_103_13_lab-1.zip": zipped({NAME: RIGHT}),
            "student004_104_text.html": b"<p>sorry</p>",
            "student005_105_14_warp_starts-2.cu": b'#include "all.cuh"\n',
            "student005_105_15_all-2.cuh": header,
            f"student_06_108_19_{NAME}": RIGHT,
            f"student007_109_20_2026_{NAME}": RIGHT,
            f"twin_106_16_{NAME}": RIGHT,
            f"twin_107_17_{NAME}": WRONG,
            f"LATE_anon_x7Yq2_18_{NAME}": RIGHT,
        }
    ) == {
        "student001": PASSED,
        "student_002": PARTLY,
        "学生": PASSED,
        "student004": MISSING,
        "student005": PASSED,
        "student_06": PASSED,
        "student007": PASSED,
        "twin (106)": PASSED,
        "twin (107)": PARTLY,
        "anon_x7Yq2": PASSED,
    }
    assert {row["student"] for row in rows(out) if row["late"] == "true"} == {"student_002", "anon_x7Yq2"}
    assert "latest" in notes(out)["student001"]
    assert "latest" in (out / "feedback/student001/warp_starts.txt").read_text()


def test_moodle(grade, out):
    assert grade(
        {
            f"Student One_11_assignsubmission_file/{NAME}": RIGHT,
            "Student One_11_assignsubmission_onlinetext/onlinetext.html": b"",
            "Öğrenci İki_12_assignsubmission_file_/lab.zip": zipped({NAME: WRONG}),
            f"Student Three_13_assignsubmission_file_{NAME}": RIGHT,
            f"Participant_14_assignsubmission_file_/{NAME}": RIGHT,
            "Student Five_15_assignsubmission_onlinetext_/onlinetext.html": b"",
        }
    ) == {
        "Student One": PASSED,
        "Öğrenci İki": PARTLY,
        "Student Three": PASSED,
        "Participant 14": PASSED,
        "Student Five": MISSING,
    }
    assert "late" not in rows(out)[0]


def blackboard(receipts):
    files = {}
    for user, when, content in [
        ("user_one", "03-01-10-00-00", WRONG),
        ("user_one", "03-01-23-59-30", RIGHT),
        ("user_one", "03-02-08-00-00", STARTER),
        ("two", "03-03-08-00-00", WRONG),
    ]:
        stem = f"Lab_1 warps_{user}_attempt_2026-{when}"
        files[f"{stem}_{NAME}"] = content
        if receipts:
            files[f"{stem}.txt"] = f"Name: A Student ({user})\r\nAssignment: Lab_1 warps\r\n"
    return files


@pytest.mark.parametrize("receipts", [True, False])
def test_blackboard_takes_the_latest_attempt_or_the_latest_on_time(grade, out, receipts):
    assert grade(blackboard(receipts)) == {"user_one": ZERO, "two": PARTLY}
    assert grade(blackboard(receipts), "--due", "2026-03-01 23:59") == {"user_one": PASSED, "two": PARTLY}
    assert [(row["submitted_at"], row["late"]) for row in rows(out)] == [
        ("2026-03-03T08:00:00", "true"),
        ("2026-03-01T23:59:30", "false"),
    ]
    assert "latest attempt on time" in notes(out)["user_one"]


METADATA = """---
submission_7:
  :submitters:
  - :name: Student One
    :sid: '0071'
    :email: one@example.edu
  - :name: "Student: Two"
    :email: two@example.edu
  :created_at: &1 2026-03-01 16:30:00.123456000 -08:00
  :score: 0.0
  :results: {tests: [{name: x, output: ":name: no one"}]}
  :history:
  - :created_at: 2026-02-01 00:00:00.000000000 Z
    :submitters:
    - :name: A Former Partner
submission_8:
  :created_at: *1
  :submitters:
  - {":name": Student Three, ":sid": }
submission_9:
  :submitters:
  - :name: Student Four
"""


def test_gradescope(grade, out):
    files = {
        "submission_metadata.yml": METADATA,
        f"submission_7/{NAME}": RIGHT,
        f"submission_8/{NAME}": WRONG,
    }
    assert grade(under("assignment_12_export", files), "--due", "2026-03-02T00:00Z") == {
        "Student One": PASSED,
        "Student: Two": PASSED,
        "Student Three": PARTLY,
        "Student Four": MISSING,
    }
    assert {(row["submitted_at"], row["late"]) for row in rows(out) if row["status"] != "missing"} == {
        ("2026-03-01T16:30:00-08:00", "true")
    }


def test_damaged_metadata_stops_the_batch(tmp_path, out):
    files = {"submission_metadata.yml": "submission_7:\n  :submitters: [\n", f"submission_7/{NAME}": RIGHT}
    assert "submission_metadata.yml:3" in batch(lay_out(tmp_path / "download", files), out, status=2).stderr


@pytest.mark.parametrize(
    ("encoding", "names"),
    [
        ("gbk", ["学生一", "学生二"]),
        ("cp932", ["学生ソ", "課題表"]),
        ("cp437", ["élève", "Schüler"]),
        ("cp866", ["Студент", "Ученик"]),
        ("utf-8", ["طالب", "학생"]),
    ],
)
def test_names_in_any_encoding_stay_apart_and_can_be_mended(tmp_path, out, encoding, names):
    files = {
        f"{name}/{NAME}".encode(encoding): answer for name, answer in zip(names, (RIGHT, WRONG), strict=True)
    }
    download = write(tmp_path / "class.zip", zipped(files))
    said = batch(download, out, env={"LC_ALL": "C"}).stdout
    assert sorted(grades(out).values()) == [PARTLY, PASSED]
    assert ("--encoding" in said) == (encoding != "utf-8")
    for flags in (["--encoding", encoding], []):
        batch(download, out, *flags)
        assert grades(out) == dict(zip(names, (PASSED, PARTLY), strict=True))


def test_a_folder_of_the_first_release_keeps_its_names_and_marks(tmp_path, out):
    names = ["élève", "Schüler"]
    download = write(
        tmp_path / "class.zip", zipped({f"{name}/{NAME}".encode("cp850"): WRONG for name in names})
    )
    marks = write(tmp_path / "marks.csv", "élève,warp_starts,7,Nearly\n".encode("cp850"))
    batch(download, out, "--encoding", "CP850", "--adjust", marks)
    plan = out / "state" / "plan.jsonl"
    head, rest = plan.read_text().split("\n", 1)
    write(
        plan,
        json.dumps({key: value for key, value in json.loads(head).items() if key != "encodings"})
        + f"\n{rest}",
    )
    batch(download, out)
    assert grades(out) == {"élève": ("failed", "7"), "Schüler": PARTLY}


def test_utf16_without_a_mark_is_graded(tmp_path, out):
    source = RIGHT.decode() + "// 上一行\n"
    download = lay_out(
        tmp_path / "download",
        {f"one/{NAME}": RIGHT.decode().encode("utf-16-le"), f"two/{NAME}": source.encode("utf-16-le")},
    )
    roster = write(tmp_path / "roster.csv", "name\none\ntwo\nélève\n".encode("utf-16-le"))
    assert "--encoding UTF-16LE" in batch(download, out, "--roster", roster).stdout
    assert grades(out)["one"] == PASSED
    assert "--encoding" not in batch(download, out, "--roster", roster, "--encoding", "UTF-16LE").stdout
    assert grades(out) == {"one": PASSED, "two": PASSED, "élève": MISSING}


def test_the_encoding_can_be_given(tmp_path, out):
    download = lay_out(tmp_path / "download", {os.fsdecode(f"นักเรียน/{NAME}".encode("cp874")): RIGHT})
    batch(download, out, "--encoding", "CP874")
    assert grades(out) == {"นักเรียน": PASSED}


def test_backslashes_part_folders(grade):
    assert grade({name.replace("/", "\\"): content for name, content in FOLDERS.items()}) == TWO


def test_rival_files_are_flagged_and_not_guessed(grade, out):
    files = {
        f"rivals/a/{NAME}": RIGHT,
        f"rivals/b/{NAME}": WRONG,
        f"copies/a/{NAME}": RIGHT,
        f"copies/b/{NAME}": RIGHT.replace(b"\n", b"\r\n"),
        f"tidy/{NAME}": RIGHT,
        f"tidy/old/{NAME}": WRONG,
        f"exact/{NAME}": WRONG,
        "exact/warp_starts (1).cu": RIGHT,
        "unnamed/a.cu": RIGHT,
        "unnamed/b.cu": WRONG,
    }
    expected = {"rivals": UNGRADED, "copies": PASSED, "tidy": PASSED, "exact": PARTLY, "unnamed": UNGRADED}
    assert grade(files, status=3) == expected
    assert f"a/{NAME}, b/{NAME}" in notes(out)["rivals"]
    assert "warp_starts (1).cu" in notes(out)["exact"]
    assert grade(files, "--ignore", "rivals/b", "--ignore", "unnamed/*.cu") == {
        **expected,
        "rivals": PASSED,
        "unnamed": MISSING,
    }


def test_a_bad_archive_costs_only_its_student(tmp_path, grade, out):
    nested = zipped({NAME: RIGHT})
    for _ in range(5):
        nested = zipped({"deeper.zip": nested})
    solution = Link(COURSE / "solutions" / NAME)
    bad = {
        "bomb.zip": (bomb(), "bomb"),
        "many.zip": (zipped({f"{number}.h": b"" for number in range(10_001)}), "bomb"),
        "nested.zip": (nested, "bomb"),
        "climber.zip": (zipped({f"../student-002/{NAME}": RIGHT}), ".. in its path"),
        "absolute.tgz": (tarred({f"{tmp_path}/escaped/{NAME}": RIGHT}), "absolute"),
        "linker.tgz": (tarred({NAME: solution}), "link"),
        f"outer-linker/{NAME}": (solution, "link"),
        f"outer-climber/../student-002/{NAME}": (RIGHT, ".. in its path"),
        "cut.zip": (zipped({NAME: RIGHT})[:80], "damaged"),
        "text.zip": (b"not an archive at all", "not a zip"),
    }
    files = {**FOLDERS, **{name: content for name, (content, _) in bad.items()}}
    students = {name.split("/")[0].split(".")[0]: why for name, (_, why) in bad.items()}
    assert grade(files) == {**TWO, **dict.fromkeys(students, ZERO)}
    for student, why in students.items():
        assert why in notes(out)[student], student
    assert not (tmp_path / "escaped").exists()
    assert sorted(path.name for path in (out / "sources/warp_starts").iterdir()) == sorted(TWO)


def test_what_we_cannot_read_is_no_one_s_zero(tmp_path, out):
    deflate64 = bytearray(zipped({NAME: RIGHT}))
    deflate64[8] = deflate64[deflate64.rindex(b"PK\1\2") + 10] = 9
    download = bytearray(zipped({f"damaged/{NAME}": RIGHT, **FOLDERS, "unusual.zip": bytes(deflate64)}))
    download[100] ^= 0xFF
    batch(write(tmp_path / "download.zip", bytes(download)), out, status=3)
    assert grades(out) == {**TWO, "damaged": UNGRADED, "unusual": UNGRADED}


def test_links_and_pipes_on_disk_are_not_opened(tmp_path, out):
    download = lay_out(
        tmp_path / "download",
        {
            **FOLDERS,
            "student-001/venv/bin/python": Link("/usr/bin/python3"),
            f"linker/{NAME}": Link(f"../student-001/{NAME}"),
            "folder-linker/src": Link("../student-001"),
            "piper/": b"",
            "nothing/": b"",
        },
    )
    os.mkfifo(download / "piper" / NAME)
    batch(download, out)
    assert grades(out) == {**TWO, "linker": ZERO, "folder-linker": ZERO, "piper": ZERO, "nothing": MISSING}


def test_one_student_cannot_pose_as_a_platform(grade):
    posing = {f"victim_1_2_{NAME}": WRONG}
    assert grade({**FOLDERS, "poser.zip": zipped(posing)}) == {**TWO, "poser": PARTLY}


def test_exercises_are_those_that_anyone_handed_in(grade, out):
    files = {**FOLDERS, "student-002/Echo_Word/kernel.cu": ECHO, "student-003/echo_word.cu": ECHO}
    assert grade(files) == {**TWO, "student-003": MISSING}
    assert grades(out, "echo_word") == {
        "student-001": MISSING,
        "student-002": ("passed", "2.5"),
        "student-003": ("passed", "2.5"),
    }
    assert grade(files, "--exercise", "warp_starts") == {**TWO, "student-003": MISSING}
    assert not grades(out, "echo_word")
    assert not list(out.glob("feedback/*/echo_word.*")) and not (out / "sources/echo_word").exists()


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (zipped(FOLDERS)[:300], "damaged"),
        (b"<html>Please log in</html>", "not a zip"),
        (zipped({}), "no student"),
        (zipped({NAME: RIGHT}), "no student"),
    ],
)
def test_a_download_that_is_none(tmp_path, out, content, complaint):
    assert complaint in batch(write(tmp_path / "download.zip", content), out, status=2).stderr
    assert not (out / "grades.csv").exists()


@pytest.mark.parametrize("boundary", ["landlock", "bubblewrap", "user"])
def test_archives_are_unpacked_behind_each_boundary(tmp_path, out, boundary):
    download = lay_out(
        tmp_path / "download", {"one/lab.zip": zipped({"inner.tar.gz": tarred({NAME: RIGHT})})}
    )
    done = warpgrade(*arguments(download, out), env={"WARPGRADE_BOUNDARY": boundary})
    if "--unconfined" in done.stderr:
        pytest.skip(f"this machine has no {boundary} boundary")
    assert grades(out) == {"one": PASSED}
