"""Compares the times that `speed` checks measure with CUDA events in a plain program, and with each other.

It needs a GPU that nothing else is using.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "timing"
JOBS = [
    "multiply",
    "add",
    "managed",
    "three_kernels",
    "four_streams",
    "cub_scan",
    "thrust_sort",
    "thrust_reduce",
]


def warpgrade(folder: Path, *arguments: str) -> str:
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder / "cache"), "XDG_STATE_HOME": str(folder)}
    command = [str(ROOT / "build" / "warpgrade"), *arguments]
    return subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True).stdout


def write_rubric(folder: Path, jobs: list[str]) -> None:
    right = {
        "name": "right",
        "run": {"args": "four_streams"},
        "buffer": {"result": "out", "type": "unsigned"},
    }
    timed = [{"name": job, "needs": "right", "run": {"args": job}, "speed": {"full": 2}} for job in jobs]
    rubric = {"device": "gpu", "run": {"harness": "harness.cu"}, "checks": [right, *timed]}
    (folder / "course/rubrics/jobs.yaml").write_text(json.dumps(rubric))


def speeds(folder: Path) -> list[dict[str, Any]]:
    flags = "--course", "course", "--format", "json", "--no-findings"
    checks = json.loads(warpgrade(folder, "check", "jobs.cu", *flags))["checks"][1:]
    for check in checks:
        if "speed" not in check:
            print(f"{check['name']} was not timed: {check['message']}")
    return [check.get("speed", defaultdict(lambda: math.nan)) for check in checks]


def compare_with_events(folder: Path, jobs: list[str]) -> None:
    nvcc = json.loads(warpgrade(folder, "doctor", "--format", "json"))["nvcc"]
    command = [nvcc, "-O2", "-arch=native", SOURCES / "events.cu", "-o", folder / "events"]
    write_rubric(folder, jobs)
    with ThreadPoolExecutor() as pool:
        built = pool.submit(lambda: subprocess.check_call(command))
        graded = speeds(folder)
        built.result()
    events = subprocess.check_output([folder / "events", *jobs]).split()
    print(f"{'job':16}{'events, us':>12}{'graded, us':>12}{'differs by':>12}{'noise':>8}")
    for job, plain, speed in zip(jobs, map(float, events), graded, strict=True):
        own = speed["seconds"]
        print(f"{job:16}{plain * 1e6:12.1f}{own * 1e6:12.1f}{own / plain - 1:+12.1%}{speed['noise']:8.1%}")


def repeat_grades(folder: Path, job: str, count: int) -> None:
    write_rubric(folder, [job])
    graded = [speeds(folder)[0] for _ in range(count)]
    for figure in ("seconds", "ratio"):
        values = [speed[figure] for speed in graded]
        spread = (max(values) - min(values)) / median(values)
        print(
            f"{count} grades of {job}: {figure} from {min(values):.4g} to {max(values):.4g}, {spread:.1%} apart"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--grades", type=int, default=10, help="how often to grade the first job")
    parser.add_argument("jobs", nargs="*", default=JOBS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for source, place in (("jobs", "."), ("jobs", "course/solutions"), ("harness", "course/rubrics")):
            (folder / place).mkdir(parents=True, exist_ok=True)
            shutil.copy(SOURCES / f"{source}.cu", folder / place)
        compare_with_events(folder, options.jobs)
        if options.grades:
            repeat_grades(folder, options.jobs[0], options.grades)


if __name__ == "__main__":
    main()
