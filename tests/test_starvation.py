"""Our fault is never their zero: a starved grade is right or ungraded, and the next one is right."""

import itertools
import json
import os
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import FIXTURES, WARPGRADE, environment, write
from test_confinement import Site

NEEDY = FIXTURES / "limits/needy.cu"
RUBRIC = "version: 1\nchecks:\n  - {name: Right, output: {from: host, match: right}}\n"
SPARE_USER = 61234
KIB, MIB = 1 << 10, 1 << 20
ULIMITS = {
    "addresses": (resource.RLIMIT_AS, [100 * MIB, 300 * MIB, 1024 * MIB]),
    "data": (resource.RLIMIT_DATA, [2 * MIB, 60 * MIB, 512 * MIB]),
    "stack": (resource.RLIMIT_STACK, [256 * KIB, MIB]),
    "descriptors": (resource.RLIMIT_NOFILE, [8, 14, 20, 26, 32, 42]),
    "file size": (resource.RLIMIT_FSIZE, [0, 8 * KIB, 300 * KIB, 2 * MIB]),
}
FOLDERS = {
    "disk": ["size=4k", "size=300k", "size=3m"],
    "inodes": ["nr_inodes=3", "nr_inodes=7", "nr_inodes=20", "nr_inodes=40"],
}
STAGES = ["run", pytest.param("compile", marks=pytest.mark.slow)]


class Grader:
    """Grades a right answer. Each rubric has a run of its own, so only the compile can be in the cache."""

    def __init__(self, folder):
        self.folder = folder
        self.numbers = itertools.count()
        self.cache = folder / "cache"

    def prepare(self, stage, *arguments):
        if stage == "compile":
            self.cache = self.folder / f"cache-{next(self.numbers)}"
        elif not self.cache.exists():
            assert self.grade(self.prepare("compile")) == "passed"
        rubric = f"{RUBRIC}run: {{args: {[next(self.numbers), *arguments]}}}\n"
        path = write(self.folder / "needy.yaml", rubric)
        return [WARPGRADE, "check", "--device", "cpu", "--format", "json", "--rubric", path, NEEDY]

    def start(self, command, limit=None):
        return subprocess.Popen(
            command,
            env=environment(XDG_CACHE_HOME=self.cache),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            preexec_fn=limit and (lambda: resource.setrlimit(*limit)),
        )

    @staticmethod
    def finish(process):
        output, errors = process.communicate(timeout=300)
        assert process.returncode in (0, 3), (process.returncode, output, errors)
        return json.loads(output)["status"] if output else "ungraded"

    def grade(self, command, limit=None):
        return self.finish(self.start(command, limit))


@pytest.fixture(scope="module")
def grader(tmp_path_factory):
    return Grader(tmp_path_factory.mktemp("starved"))


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", ULIMITS)
def test_a_hard_ulimit_is_never_a_zero(grader, name, stage):
    kind, values = ULIMITS[name]
    for value in values:
        command = grader.prepare(stage)
        assert grader.grade(command, (kind, (value, value))) == "ungraded", value
        assert grader.grade(command) == "passed", value


@pytest.mark.parametrize("name", ["addresses", "stack"])
def test_a_soft_ulimit_gives_way(grader, name):
    kind, values = ULIMITS[name]
    assert grader.grade(grader.prepare("run"), (kind, (values[-1], resource.getrlimit(kind)[1]))) == "passed"


@pytest.mark.parametrize("stage", STAGES)
@pytest.mark.parametrize("name", FOLDERS)
def test_a_full_temporary_folder_is_never_a_zero(grader, tmp_path, name, stage):
    private = ["unshare", "--mount", *([] if os.geteuid() == 0 else ["--map-root-user"])]
    script = 'mount -t tmpfs -o "size=64m,$1" none "$0" && shift && TMPDIR=$0 exec "$@"'
    mounted = [*private, "sh", "-c", script, tmp_path]
    if not shutil.which("unshare") or subprocess.run([*mounted, "size=4k", "true"]).returncode != 0:
        pytest.skip("needs a mount namespace")
    for option in FOLDERS[name]:
        command = grader.prepare(stage)
        assert grader.grade([*mounted, option, *command]) == "ungraded", option
        assert grader.grade(command) == "passed", option


@pytest.mark.skipif(os.geteuid() != 0, reason="needs a user whose processes are all the test's")
@pytest.mark.slow
def test_a_shortage_of_processes_is_never_a_zero():
    site = Site(SPARE_USER)
    try:
        answer = write(site.top / "needy.cu", NEEDY.read_bytes())
        rubric = write(site.top / "needy.yaml", RUBRIC)
        command = [
            site.top / "build/warpgrade",
            "check",
            "--device",
            "cpu",
            "--format",
            "json",
            "--course",
            site.course,
        ]
        command += ["--rubric", rubric, answer]
        for most in range(1, 12):
            Grader.finish(site.start(["prlimit", f"--nproc={most}", *command]))
        assert Grader.finish(site.start(command)) == "passed"
    finally:
        shutil.rmtree(site.top)


def descendants(process):
    """The ids and names of all that runs below it."""
    try:
        for child in Path(f"/proc/{process}/task/{process}/children").read_text().split():
            yield int(child), Path(f"/proc/{child}/comm").read_text().strip()
            yield from descendants(child)
    except (FileNotFoundError, ProcessLookupError):
        return


def grade_under_fire(grader, command, victim, number, most):
    process, hit = grader.start(command), set()
    while process.poll() is None:
        for child, name in descendants(process.pid):
            if name == victim and child not in hit and len(hit) < most:
                hit.add(child)
                time.sleep(0.03)
                if (child, name) in descendants(process.pid):
                    os.kill(child, number)
        time.sleep(0.005)
    assert hit
    return grader.finish(process)


@pytest.mark.parametrize("victim", ["program", "warpgrade-devic"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_from_outside_is_never_a_zero(grader, victim, number):
    assert grade_under_fire(grader, grader.prepare("run", 400), victim, number, most=1) == "passed"
    command = grader.prepare("run", 400)
    assert grade_under_fire(grader, command, victim, number, most=9) != "failed"
    assert grader.grade(command) == "passed"


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["cicc", "cc1plus", "cudafe++"])
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_compiler_that_is_killed_is_never_a_zero(grader, victim, number):
    command = grader.prepare("compile")
    assert grade_under_fire(grader, command, victim, number, most=9) != "failed"
    assert grader.grade(command) == "passed"


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["program", "warpgrade-devic"])
@pytest.mark.parametrize("number", [signal.SIGXCPU, signal.SIGUSR1, signal.SIGSEGV, signal.SIGABRT])
def test_nor_is_a_signal_that_we_handle_ourselves(grader, victim, number):
    command = grader.prepare("run", 400)
    assert grade_under_fire(grader, command, victim, number, most=9) != "failed"
    assert grader.grade(command) == "passed"


@pytest.mark.slow
def test_a_program_that_gets_no_processor_time_is_ungraded(grader):
    command = grader.prepare("run", 400)
    with open(grader.folder / "needy.yaml", "a") as rubric:
        rubric.write("limits: {time: 1s, instructions: 1000}\n")
    assert grade_under_fire(grader, command, "program", signal.SIGSTOP, most=9) == "ungraded"
    assert grader.grade(command) == "passed"
