"""The files that GitHub, GitLab and Gradescope get, with their scripts run as those platforms run them."""

import json
import re
import shutil
import subprocess
import tarfile
import time
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml
from fresh_root import FreshRoot
from git_support import commit, git, start_change
from support import ROOT, SAMPLES, environment, warpgrade, write

RIGHT = (ROOT / "solutions/warp_starts.cu").read_text()
WRONG = (SAMPLES / "warp_starts/wrong/no_sync.cu").read_text()
CHEAT = {
    "exercises/warp_starts.cu": WRONG,
    "rubrics/warp_starts.yaml": "version: 1\nchecks: [{name: Ends, exit: 0}]\n",
    ".warpgrade/warpgrade.tar.gz": "not the grader",
}


def export(platform, folder):
    done = warpgrade("export", platform, folder, "warp_starts")
    assert done.returncode == 0, done.stderr
    return folder


@pytest.mark.parametrize(
    ("platform", "workflow"), [("github", ".github/workflows/grade.yml"), ("gitlab", ".gitlab-ci.yml")]
)
def test_a_student_repository_grades_without_holding_answers(tmp_path, platform, workflow):
    folder = export(platform, tmp_path / "repository")
    assert "grade" in str(yaml.safe_load((folder / workflow).read_text()))
    assert not (folder / "solutions").exists()
    with tarfile.open(folder / ".warpgrade/warpgrade.tar.gz") as grader:
        assert not [name for name in grader.getnames() if name.endswith((".cu", ".yaml"))]
        assert grader.getmember("scripts/setup").mode & 0o100
    assert warpgrade("export", platform, folder).returncode == 2
    commit(start_change(folder, {}), {"exercises/warp_starts.cu": RIGHT})
    assert warpgrade("ci", "--base", "main", cwd=folder).returncode == 0


def test_the_workflow_has_least_privilege():
    workflow = yaml.safe_load((ROOT / "platforms/github/grade.yml").read_text())
    steps = (
        workflow["jobs"]["grade"]["steps"]
        + yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    )
    assert workflow["permissions"] == {"contents": "read"}
    assert steps[0]["with"]["persist-credentials"] is False
    for step in steps:
        assert "${{" not in step.get("run", "")
        assert re.fullmatch(r"\./.*|.*@[0-9a-f]{40}", step.get("uses", "./"))


def test_the_gradescope_zip_holds_only_its_exercises(tmp_path):
    assert warpgrade("export", "gradescope", "vector_add", cwd=tmp_path).returncode == 0
    with zipfile.ZipFile(tmp_path / "autograder.zip") as archive:
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o100
        assert [name for name in archive.namelist() if "solutions/" in name] == [
            "course/solutions/vector_add.cu"
        ]
    done = warpgrade("export", "gradescope", "vector_ad", cwd=tmp_path)
    assert done.returncode == 2
    assert "vector_add" in done.stderr


def actionlint():
    tool = Path(shutil.which("actionlint") or ROOT / "build/actionlint/bin/actionlint")
    if not tool.exists() and shutil.which("micromamba"):
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", tool.parent.parent, "-c", "conda-forge", "actionlint"],
            check=True,
        )
    return tool if tool.exists() else pytest.skip("needs actionlint, or micromamba to install it")


@pytest.mark.slow
def test_actionlint(tmp_path):
    folder = start_change(export("github", tmp_path / "repository"), {})
    with tarfile.open(folder / ".warpgrade/warpgrade.tar.gz") as grader:
        write(folder / ".warpgrade-action/action.yml", grader.extractfile("action.yml").read())
    # actionlint reads an action's inputs but not its steps, so those are linted as a workflow too.
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    inputs = {name: {"type": "string"} for name in action["inputs"]}
    steps = {
        "on": {"workflow_call": {"inputs": inputs}},
        "jobs": {"action": {"runs-on": "ubuntu-24.04", "steps": action["runs"]["steps"]}},
    }
    write(folder / ".github/workflows/steps.yml", yaml.safe_dump(steps))
    done = subprocess.run([actionlint()], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Runner:
    """Enough of GitHub's runner for our script steps. Other people's actions are left out."""

    def __init__(self, workspace, temporary):
        self.workspace, self.temporary = workspace, temporary
        self.log = ""

    def run_steps(self, steps, context, action=""):
        def fill(value):
            return re.sub(
                r"\$\{\{ (.*?) \}\}",
                lambda found: next(
                    (context[name] for name in found[1].split(" || ") if context.get(name)), ""
                ),
                value,
            )

        for step in steps:
            if step.get("uses", "").startswith("./"):
                folder = self.workspace / step["uses"]
                described = yaml.safe_load((folder / "action.yml").read_text())
                given = {name: each["default"] for name, each in described["inputs"].items()} | step["with"]
                return self.run_steps(
                    described["runs"]["steps"],
                    {f"inputs.{name}": fill(value) for name, value in given.items()},
                    folder,
                )
            if "run" not in step:
                continue
            output = write(self.temporary / "output", "")
            variables = {name: fill(value) for name, value in step.get("env", {}).items()}
            variables |= {
                "RUNNER_TEMP": self.temporary,
                "GITHUB_ACTION_PATH": action,
                "GITHUB_OUTPUT": output,
                "GITHUB_STEP_SUMMARY": self.temporary / "summary",
            }
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", step["run"]],
                cwd=self.workspace,
                env=environment(**variables),
                capture_output=True,
                text=True,
            )
            self.log += done.stdout + done.stderr
            if done.returncode:
                return done.returncode
            for line in output.read_text().splitlines():
                name, value = line.split("=", 1)
                context[f"steps.{step['id']}.outputs.{name}"] = value
        return 0


@pytest.mark.slow
def test_the_github_workflows_steps(tmp_path):
    folder = start_change(export("github", tmp_path / "repository"), {})
    steps = yaml.safe_load((folder / ".github/workflows/grade.yml").read_text())["jobs"]["grade"]["steps"]
    runner = Runner(folder, tmp_path / "temporary")
    assert runner.run_steps(steps, {"github.event.before": "0" * 40}) == 0, runner.log
    assert "No exercise changed" in runner.log
    for change, status in [(CHEAT, 1), ({"exercises/warp_starts.cu": RIGHT}, 0)]:
        shutil.rmtree(folder / ".warpgrade-action")
        commit(folder, change)
        assert (
            runner.run_steps(steps, {"github.event.pull_request.base.sha": git(folder, "rev-parse", "main")})
            == status
        ), runner.log
    assert "::error file=exercises/warp_starts.cu" in runner.log
    assert "10 / 10" in (tmp_path / "temporary/summary").read_text()


@pytest.mark.slow
def test_the_gitlab_jobs_script(tmp_path):
    origin = start_change(export("gitlab", tmp_path / "origin"), {})
    commit(origin, CHEAT)
    git(tmp_path, "clone", "-q", "--bare", origin, "course.git")
    git(origin, "branch", "-f", "main", "HEAD")  # as in a fork whose own main has the answer
    git(tmp_path, "clone", "-q", origin, "clone")
    script = "\n".join(yaml.safe_load((origin / ".gitlab-ci.yml").read_text())["grade"]["script"])
    variables = environment(
        CI_MERGE_REQUEST_TARGET_BRANCH_NAME="main", CI_MERGE_REQUEST_PROJECT_URL=tmp_path / "course"
    )
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script],
        cwd=tmp_path / "clone",
        env=variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1, done.stdout + done.stderr
    assert ElementTree.parse(tmp_path / "clone/report.xml").getroot().get("failures") == "1"


def resident_bytes(root):
    """Of all the processes inside a fresh root."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "root").samefile(root.path):
                total += (
                    int(re.search(r"^Pss: +(\d+)", (process / "smaps_rollup").read_text(), re.MULTILINE)[1])
                    * 1024
                )
        except (OSError, TypeError):
            continue
    return total


def upload(root, files, wrapper=""):
    """The results of one upload, and the most memory that grading it took."""
    shutil.rmtree(root.path / "autograder/submission", ignore_errors=True)
    (root.path / "autograder/submission").mkdir()
    for name, text in files.items():
        write(root.path / "autograder/submission" / name, text)
    peak = 0
    with subprocess.Popen(
        root.command(f"cd /autograder; {wrapper} source/run_autograder"), stdout=subprocess.DEVNULL
    ) as grader:
        while grader.poll() is None:
            peak = max(peak, resident_bytes(root))
            time.sleep(0.01)
    return json.loads((root.path / "autograder/results/results.json").read_text()), peak


@pytest.mark.slow
def test_gradescope_in_a_fresh_root(tmp_path):
    assert warpgrade("export", "gradescope", "warp_starts", "vector_add", cwd=tmp_path).returncode == 0
    added = (ROOT / "solutions/vector_add.cu").read_text()
    with FreshRoot(tmp_path) as root:
        zipfile.ZipFile(tmp_path / "autograder.zip").extractall(root.path / "autograder/source")
        root.run("chmod +x /autograder/source/run_autograder; bash /autograder/source/setup.sh")
        heavy = "#include <iostream>\n#include <thrust/device_vector.h>\n#include <thrust/sort.h>\n"
        result, peak = upload(root, {"hw/warp_starts (1).cu": heavy + RIGHT, "vector_add.cu": added + "\n"})
        assert {test["status"] for test in result["tests"]} == {"passed"}
        assert result["score"] == sum(test["max_score"] for test in result["tests"])
        assert 0 < peak < 768e6

        hog = "#include <string.h>\nint main() { for (int i = 0; i < 200; i++) memset(malloc(10000000), 1, 10000000); }"
        result, peak = upload(
            root,
            {
                "warp_starts.cu": hog,
                "vector_add.cu": '#include "/autograder/source/course/solutions/vector_add.cu"\n',
            },
        )
        assert (result["score"], result["extra_data"]["ungraded"]) == (0, False)
        assert peak < 768e6

        # As in Docker on a kernel without Landlock. An include is refused only if that boundary holds.
        container = "WARPGRADE_BOUNDARY=user setpriv --bounding-set=-sys_admin"
        thief = '#include "/autograder/source/course/solutions/vector_add.cu"\n// once more\n'
        result, _ = upload(root, {"warp_starts.cu": RIGHT + "\n\n", "vector_add.cu": thief}, container)
        assert (result["score"], result["extra_data"]["ungraded"]) == (10, False)

        assert "No file named" in upload(root, {})[0]["output"]
        root.run("rm /autograder/warpgrade/build/warpgrade")
        assert upload(root, {"warp_starts.cu": RIGHT})[0]["output"].startswith("NOT GRADED")
