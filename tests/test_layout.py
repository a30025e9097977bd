"""The lint of grader/'s layout, and what each program is linked from."""

import subprocess

import pytest
from support import ROOT, WARPGRADE, write


def lint(folder):
    return subprocess.run([ROOT / "scripts" / "check-layout", folder], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "included", "allowed"),
    [
        ("batch", "intake", True),
        ("device", "protocol", True),
        ("intake", "batch", False),
        ("rubric", "intake", False),
        ("run", "device", False),
        ("runtime", "device", False),
        ("unlisted", "base", False),
    ],
)
def test_an_include_against_the_order_fails(tmp_path, folder, included, allowed):
    write(tmp_path / folder / "a.c", f'#include "{included}/b.h"\n')
    done = lint(tmp_path)
    assert (done.returncode == 0) == allowed
    assert (f"{folder}/ may not include {included}/" in done.stdout) != allowed


def test_a_tag_with_two_meanings_fails(tmp_path):
    write(tmp_path / "base" / "a.h", "struct verdict {\n};\n")
    write(tmp_path / "run" / "b.h", "enum verdict {\n};\n")
    done = lint(tmp_path)
    assert done.returncode == 1
    assert "the tag verdict is already defined" in done.stdout


def test_the_trusted_program_is_hardened_and_holds_no_device():
    elf = subprocess.check_output(
        ["readelf", "-W", "--segments", "--dynamic", "--syms", WARPGRADE], text=True
    )
    for sign in ("GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "printf_chk", "grade_submission"):
        assert sign in elf
    assert "launch_run" not in elf
