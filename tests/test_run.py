"""What `run` takes and says, besides findings and limits."""

import pytest
from support import FIXTURES, run, warpgrade, write

EXCESS = FIXTURES / "limits/excess.cu"


def test_tmpfile_works_and_leaves_nothing():
    seen = run(EXCESS, "--", "tmpfile")
    assert (seen["exit_code"], seen["notes"]) == (0, [])


def test_a_written_file_is_kept_or_named(tmp_path):
    write(tmp_path / "given.txt", "as it was")
    arguments = ["--", "writes", "given.txt", "new.txt"]
    [note] = run(EXCESS, *arguments, cwd=tmp_path)["notes"]
    assert "new.txt" in note and "--keep-files" in note and "given.txt" not in note
    assert run(EXCESS, "--keep-files", "kept", *arguments, cwd=tmp_path)["notes"] == []
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["new.txt"]


@pytest.mark.parametrize(
    ("flags", "profile", "exact"),
    [(["-arch=sm_89"], "l40s", True), (["-arch", "compute_75"], "t4", True), (["-arch=sm_70"], "t4", False)],
)
def test_arch_picks_the_profile(flags, profile, exact):
    seen = run(EXCESS, *flags, "--", "status")
    assert seen["device"]["profile"] == profile
    assert (seen["notes"] == []) == exact


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-arch=ampere"], "such as sm_89"),
        (["--schedule", "backward"], "forward, reversed or shuffled"),
        (["--schedule", "reversed", "--device", "gpu"], "needs the CPU device"),
    ],
)
def test_a_bad_flag_is_explained(flags, words):
    done = warpgrade("run", *flags, EXCESS)
    assert done.returncode == 2 and words in done.stderr
