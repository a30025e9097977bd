"""What holds of the gradebook for any class, tried on seeded random downloads, rosters and exports."""

import csv
import io
import random
from dataclasses import dataclass

import pytest
from classroom import ECHO, RIGHT, WRONG, arguments, zipped
from support import warpgrade, write

NAME = "warp_starts.cu"
WORDS = ["Álpha", "Beta", "Gämma", "Delta", "O'Eps", "Zeta-Eta", "Iota", "Kappa", "Сигма", "Omega"]
SCORES = {RIGHT: "10", WRONG: "2"}


@dataclass
class Student:
    number: int
    given: str
    family: str
    answer: bytes | None
    held: str

    @property
    def login(self):
        return f"s{self.number}"


def squash(text):
    return "".join(filter(str.isalnum, text.lower()))


# For each: where a student's file lies, the export's headings, and a student's cells before the grade.
PLATFORMS = {
    "Canvas": (
        lambda s: f"{squash(s.family + s.given)}_{s.number}_9{s.number}_",
        ["Student", "ID", "Section", "Lab 1 (4711)"],
        lambda s: [f"{s.family}, {s.given}", s.number, "A"],
    ),
    "Moodle": (
        lambda s: f"{s.given} {s.family}_{s.number}_assignsubmission_file/",
        ["Identifier", "Full name", "Grade"],
        lambda s: [f"Participant {s.number}", f"{s.given} {s.family}"],
    ),
    "Blackboard": (
        lambda s: f"Lab 1_{s.login}_attempt_2026-03-01-10-00-00_",
        ["Last Name", "First Name", "Username", "Lab 1 [Total Pts: 10 Score] |47"],
        lambda s: [s.family, s.given, s.login],
    ),
    "Brightspace": (
        lambda s: f"7{s.number}-77 - {s.given} {s.family} - Mar 1, 2026 926 PM/",
        ["OrgDefinedId", "Last Name", "First Name", "Lab 1 Points Grade <Numeric MaxPoints:10>"],
        lambda s: [f"#{s.number}", s.family, s.given],
    ),
    "Sakai": (
        lambda s: f"Lab 1/{s.family}, {s.given}({s.login})/Submission attachment(s)/",
        ["Student ID", "Name", "Lab 1 [10]"],
        lambda s: [s.login, f"{s.family}, {s.given}"],
    ),
    "ILIAS": (
        lambda s: f"Lab/Submissions/F_G_{s.login}_{s.number}/",
        ["Name", "Mark"],
        lambda s: [f"{s.family}, {s.given} [{s.login}]"],
    ),
    "by hand": (
        lambda s: f"{s.login}/",
        ["Name", "Login", "Lab 1"],
        lambda s: [f"{s.given} {s.family}", s.login],
    ),
}


@pytest.mark.parametrize(
    "seed", [*range(3), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 30))]
)
@pytest.mark.parametrize("platform", PLATFORMS)
def test_the_gradebook_is_never_falsely_zero(tmp_path, platform, seed):
    chance = random.Random(f"{platform} {seed}")
    place, header, cells = PLATFORMS[platform]
    names = chance.sample([(a, b) for a in WORDS for b in WORDS if a < b], chance.randint(5, 15))
    held = ["", "", "", "0", "1", "9", "12.5", "see me", "EX"]
    everyone = [
        Student(101 + at, *name, chance.choice([RIGHT, WRONG] + [None] * (at > 2)), chance.choice(held))
        for at, name in enumerate(names)
    ]
    has_stranger = chance.random() < 0.5
    listed = everyone[has_stranger:]
    totals = chance.choice([None, "Points Possible", "Puntos posibles", "Maksymalnie", "总分"])
    lines = [[*cells(student), student.held] for student in listed]
    if totals:
        lines.insert(0, [totals, *[""] * (len(header) - 2), "10"])
    delimiter, encoding = chance.choice(",;\t"), chance.choice(["utf-8", "utf-8-sig", "utf-16"])
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([header, *lines])
    export = write(tmp_path / "export.csv", text.getvalue().encode(encoding))
    has_roster = chance.random() < 0.7
    files = {
        place(s) + (NAME if s.number < 104 else chance.choice([NAME, "kernel.cu"])): s.answer
        for s in everyone
        if s.answer
    }

    def fill(name):
        download, out = write(tmp_path / f"{name}.zip", zipped(files)), tmp_path / name
        done = warpgrade(
            *arguments(download, out, "--seed", 7, "--gradebook", export, *["--roster", export] * has_roster)
        )
        assert done.returncode == 3 * has_stranger, done.stdout + done.stderr
        filled = io.StringIO((out / "gradebook.csv").read_bytes().decode(encoding))
        return list(csv.reader(filled, delimiter=delimiter))[1:], done.stdout

    filled, said = fill("first")
    assert [line[:-1] for line in filled] == [list(map(str, line[:-1])) for line in lines]
    assert not totals or filled[0][-1] == "10"
    assert not totals or totals not in (tmp_path / "first/grades.csv").read_text()
    for student, (*_, cell) in zip(listed, filled[bool(totals) :], strict=True):
        if student.held == "EX":
            assert cell == "EX"
        elif student.answer:
            assert cell == SCORES[student.answer]
            if student.held == "see me" or float(student.held or 0) > float(cell):
                assert any(
                    student.given in line
                    and student.family in line
                    and f"{student.held} is now {cell}" in line
                    for line in said.splitlines()
                )
        else:
            assert cell == (student.held or ("0" if has_roster and not has_stranger else ""))

    files[place(everyone[1]) + "echo_word.cu"] = ECHO
    owner = bool(totals) + listed.index(everyone[1])
    with_stray, _ = fill("second")
    assert with_stray[:owner] + with_stray[owner + 1 :] == filled[:owner] + filled[owner + 1 :]
