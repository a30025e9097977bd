"""The command line itself."""

import json
import os
import re
import subprocess

import pytest
from support import ROOT, SAMPLES, WARPGRADE, environment, warpgrade, write

RIGHT = (ROOT / "solutions/warp_starts.cu").read_text()
WRONG = (SAMPLES / "warp_starts/wrong/no_sync.cu").read_text()


def commands():
    return re.findall(r"^  (\w+(?: \w+)?)  ", warpgrade("--help").stdout, re.MULTILINE)


def test_each_command_has_help_with_an_example():
    assert {"check", "run", "batch", "ci", "doctor", "export github"} <= set(commands())
    manual = warpgrade("help", "--manual").stdout
    for command in commands():
        done = warpgrade(*command.split(), "--help")
        assert done.returncode == 0
        assert f"warpgrade {command}" in done.stdout.split("\nExample:\n")[1]
        assert f"warpgrade {command}" in manual


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ([], "Usage"),
        (["chek"], "did you mean `check`"),
        (["export"], "github"),
        (["check"], "needs FILE"),
        (["check", "a.cu", "--devise", "cpu"], "did you mean --device"),
        (["check", "a.cu", "--device"], "needs a value"),
        (["check", "a.cu", "--profile", "h1000"], "h100"),
        (["check", "a.cu", "--timeout", "-1"], "seconds"),
        (["check", "a.cu", "--format", "xml"], "junit"),
        (["check", "a.cu", "--report", "junit"], "FORMAT=FILE"),
        (["check", "a.cu", "--course", "nowhere"], "no folder nowhere"),
        (["check", "warp_starts.cu"], "no file warp_starts.cu"),
        (["check", "warp_start.cu"], "Did you mean warp_starts.cu"),
        (["check", "\x1b[2J.cu"], "\\x1b[2J"),
    ],
)
def test_wrong_usage(tmp_path, arguments, words):
    write(tmp_path / "warp_start.cu", RIGHT)
    done = warpgrade(*arguments, cwd=tmp_path, env={"XDG_STATE_HOME": tmp_path / "state"})
    assert (done.returncode, done.stdout) == (2, "")
    assert words in done.stderr


def test_several_files_give_a_line_each_and_the_worst_status(tmp_path):
    paths = [
        write(tmp_path / folder / "warp_starts.cu", text) for folder, text in [("a", RIGHT), ("b", WRONG)]
    ]
    done = warpgrade("check", "--format=json", *paths)
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["passed", "failed"]
    assert done.returncode == 1


def test_a_folder_is_searched(tmp_path):
    write(tmp_path / "hw/Warp_Starts.cu", RIGHT)
    write(tmp_path / "hw/warp_starts (1).cu", WRONG)
    done = warpgrade(
        "check", "--format=json", tmp_path, "--exercise", "warp_starts", "--exercise", "lane_ids"
    )
    assert [json.loads(line)["status"] for line in done.stdout.splitlines()] == ["passed", "failed"]
    assert "No file named lane_ids.cu" in done.stdout


def test_without_nvcc_a_report_says_ungraded(tmp_path):
    done = warpgrade(
        "check", write(tmp_path / "warp_starts.cu", RIGHT), "--nvcc", "/nowhere/nvcc", "--format", "json"
    )
    assert (done.returncode, json.loads(done.stdout)["status"]) == (3, "ungraded")
    assert "CUDA Toolkit" in done.stderr


def test_doctor():
    ready = warpgrade("doctor")
    assert ready.returncode == 0
    assert "seccomp" in ready.stdout
    lacking = warpgrade("doctor", "--nvcc", "/nowhere/nvcc")
    assert lacking.returncode == 3
    assert "setup toolkit" in lacking.stdout


def test_run_passes_input_arguments_and_files(tmp_path):
    source = """#include <stdio.h>
        int main(int, char **arguments) {
            printf("%c%c\\x1b\\xff", getchar(), fgetc(fopen(arguments[1], "r")));
            fputs(arguments[2], fopen("made.txt", "w"));
            return 7;
        }"""
    write(tmp_path / "a.cu", source)
    write(tmp_path / "in.txt", "b")
    done = warpgrade(
        "run", "a.cu", "--keep-files", "out", "--", "in.txt", "--help", stdin="a", cwd=tmp_path, binary=True
    )
    assert (done.returncode, done.stdout) == (1, b"ab\x1b\xff")
    assert b"status 7" in done.stderr
    assert (tmp_path / "out/made.txt").read_text() == "--help"


def test_watch_regrades_after_a_save_by_renaming(tmp_path):
    path = write(tmp_path / "warp_starts.cu", WRONG)
    command = ["timeout", "300", WARPGRADE, "check", "--watch", "--format", "json", path]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment()
    ) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["status"] == "failed"
            path.rename(tmp_path / "backup")
            write(tmp_path / "draft", RIGHT).rename(path)
            assert json.loads(watcher.stdout.readline())["status"] == "passed"
        finally:
            watcher.terminate()


def on_terminal(path, **changes):
    ours, theirs = os.openpty()
    subprocess.run(
        [WARPGRADE, "check", path], stdout=theirs, env=environment(TERM="xterm", **changes), timeout=600
    )
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        return terminal.read(65536)


def test_colour_and_unicode_only_where_they_work(tmp_path):
    path = write(tmp_path / "warp_starts.cu", WRONG)
    assert b"\x1b[31m\xe2\x9c\x97" in on_terminal(path, NO_COLOR=None)
    assert b"\x1b" not in on_terminal(path, NO_COLOR="1")
    assert "\x1b" not in warpgrade("check", path).stdout
    assert warpgrade("check", path, env={"LC_ALL": "C"}).stdout.isascii()


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("che", "check"),
        ("export gitl", "gitlab"),
        ("check --wat", "--watch"),
        ("run --device g", "gpu"),
        ("start warp_st", "warp_starts"),
    ],
)
def test_bash_completion(words, expected):
    script = f"""{warpgrade("help", "--completion").stdout}
        COMP_WORDS=({WARPGRADE} {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        _warpgrade "${{COMP_WORDS[0]}}" "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[*]}}" """
    assert subprocess.run(["bash", "-c", script], capture_output=True, text=True).stdout.strip() == expected


@pytest.mark.parametrize("command", ["check", "run"])
def test_diagnostics_have_the_documented_fields(tmp_path, command):
    path = write(
        tmp_path / "warp_starts.cu", (SAMPLES / "warp_starts/wrong/missing_semicolon.cu").read_text()
    )
    first = json.loads(warpgrade(command, "--format", "json", path).stdout)["diagnostics"][0]
    assert first.keys() == {"file", "line", "source", "column", "warning", "message", "remedy"}
    assert first["warning"] is False


def test_exit_zero_holds_only_once_the_reports_are_written(tmp_path):
    wrong, report = ROOT / "exercises" / "warp_starts.cu", tmp_path / "results.json"
    command = ("check", wrong, "--device", "cpu", "--exit-zero", "--report")
    assert warpgrade(*command, f"json={report}").returncode == 0
    assert json.loads(report.read_text())["status"] == "failed"
    assert warpgrade(*command, f"json={report}", "--nvcc", tmp_path / "none").returncode == 0
    assert json.loads(report.read_text())["status"] == "ungraded"
    assert warpgrade(*command, f"json={report}/inside").returncode == 3
    assert warpgrade("check", tmp_path / "missing.cu", "--exit-zero").returncode == 2
