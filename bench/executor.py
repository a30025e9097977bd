#!/usr/bin/env python3
"""Times the CPU device's kernels against plain `gcc -O2` loops, and against Oclgrind.

A kernel's time is the CPU time that all the processes of a `warpgrade run` use from just before its one
launch until it has ended. So it includes decoding, and the watchers' first use of their memory. Each figure
is a median, and the runs of all columns take turns. All are held to one core, but for the last rows, which
give the wall time of one launch on more.
"""

import argparse
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from subprocess import PIPE

ROOT = Path(__file__).resolve().parent.parent
SOURCES = ROOT / "bench" / "executor_jobs"
MIB = 1 << 20
MODES = (("--no-findings",), ())
MEMORY_TARGET = 2.5
OCLGRIND_SIZE = 128  # at 496 it would take many minutes


@dataclass(frozen=True)
class Job:
    title: str
    name: str
    size: int
    targets: tuple[float, float] | None = None  # for each mode
    block: tuple[int, int] = (16, 16)


NAIVE = Job("naive matrix product, n = 496", "naive", 496, (0.7, 1))
JOBS = (
    NAIVE,
    Job("  n = 500, in blocks of 32 x 8", "naive", 500, (0.7, 1), (32, 8)),
    Job("  in blocks of 8 x 8", "naive", 496, (0.7, 1), (8, 8)),
    Job("  with x for the row", "strided", 496, (0.7, 1)),
    Job("tiled matrix product, n = 496", "tiled", 496),
    Job("vector add, 2^24 floats", "add", 1 << 24, (2, 5)),
    Job("shared-memory reduction, 2^22 ints", "reduce", 1 << 22, (10, 20)),
)
# These are set against NAIVE on the device.
VARIANTS = (
    Job("the naive product on unfilled buffers", "unfilled", NAIVE.size, (3, 3)),
    Job("the product by wmma", "tensor", NAIVE.size, (1.5, 1.5)),
    Job("the naive product 300 times over", "repeated", NAIVE.size),
)
LARGE = Job("naive matrix product, n = 1,536", "naive", 1536)
SPEED_UPS = {2: 1.6, 16: 8}  # the targets for LARGE, by the number of cores
CORES = sorted(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Usage:
    output: str
    seconds: float
    peak_bytes: int  # of the largest process
    wall_seconds: float = 0


@dataclass(frozen=True)
class Timing:
    plain: float
    device: list[float]  # for each mode
    peak_bytes: int


def start(folder: Path, *command: object) -> subprocess.Popen[str]:
    """With the cache in `folder`."""
    environment = {**os.environ, "XDG_CACHE_HOME": str(folder)}
    words = [str(word) for word in command]
    with open(folder / "errors", "w") as errors:
        return subprocess.Popen(
            words, cwd=folder, env=environment, stdin=PIPE, stdout=PIPE, stderr=errors, text=True
        )


def finish(folder: Path, process: subprocess.Popen[str], statuses: tuple[int, ...] = (0,)) -> Usage:
    """Waits for a command that must end with one of these statuses."""
    assert process.stdin and process.stdout
    with process.stdin, process.stdout:
        output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{process.args!r} ended with {process.returncode}:\n{(folder / 'errors').read_text()}")
    return Usage(output, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def measure(folder: Path, *command: object) -> Usage:
    return finish(folder, start(folder, *command))


def tree_seconds(pid: int) -> float:
    """The CPU time so far of a process and its living descendants."""
    seconds = 0.0
    for task in Path(f"/proc/{pid}/task").iterdir():
        seconds += int((task / "schedstat").read_text().split()[0]) / 1e9
        seconds += sum(tree_seconds(int(child)) for child in (task / "children").read_text().split())
    return seconds


def run_device(folder: Path, job: Job, mode: tuple[str, ...]) -> Usage:
    run = (ROOT / "build" / "warpgrade", "run", "--device", "cpu", "--timeout", 120, *mode)
    process = start(folder, *run, SOURCES / "kernels.cu", "--", job.name, job.size, *job.block)
    assert process.stdout
    marks: list[tuple[float, float]] = []
    while len(marks) < 2 and process.stdout.readline() == "paused\n":
        marks.append((tree_seconds(process.pid), time.monotonic()))
        print(file=process.stdin, flush=True)
    usage = finish(folder, process, statuses=(0, 1) if job.name == "unfilled" else (0,))
    return Usage(usage.output, marks[1][0] - marks[0][0], usage.peak_bytes, marks[1][1] - marks[0][1])


def check_sum(job: Job, usage: Usage, checksum: str) -> None:
    if usage.output.strip() != checksum and job.name != "unfilled":
        sys.exit(f"{job.title}: the checksum is {usage.output.strip()}, not {checksum}")


def time_job(folder: Path, job: Job, repeats: int) -> Timing:
    plain: list[float] = []
    device: list[list[float]] = [[] for _ in MODES]
    peak_bytes = 0
    for _ in range(repeats):
        checksum, seconds = measure(folder, folder / "plain", job.name, job.size).output.split()
        plain.append(float(seconds))
        for mode, times in zip(MODES, device, strict=True):
            usage = run_device(folder, job, mode)
            check_sum(job, usage, checksum)
            times.append(usage.seconds)
            peak_bytes = max(peak_bytes, usage.peak_bytes)
    return Timing(median(plain), [median(times) for times in device], peak_bytes)


def against(ratio: float, target: float) -> str:
    return f"{ratio:.2f}x (target {target:g}x{'' if ratio <= target else ', missed'})"


def print_row(title: str, *cells: str) -> None:
    print(f"{title:<38}" + "".join(f"{cell:<30}" for cell in cells).rstrip(), flush=True)


def print_ratios(job: Job, baseline: str, ratios: list[float]) -> None:
    cells = map(against, ratios, job.targets) if job.targets else (f"{ratio:.2f}x" for ratio in ratios)
    print_row(job.title, baseline, *cells)


def print_job(job: Job, timing: Timing) -> None:
    print_ratios(job, f"{timing.plain * 1e3:.2f} ms", [seconds / timing.plain for seconds in timing.device])
    if job.name == "add":
        data = 3 * 4 * job.size
        peak = against(timing.peak_bytes / data, MEMORY_TARGET)
        print_row("  its peak memory", f"{data // MIB} MiB of data", "", peak)


def print_variant(folder: Path, job: Job, repeats: int) -> None:
    ratios: list[list[float]] = [[] for _ in MODES]
    for _ in range(repeats):
        for mode, of_mode in zip(MODES, ratios, strict=True):
            naive, variant = run_device(folder, NAIVE, mode), run_device(folder, job, mode)
            check_sum(job, variant, naive.output.strip())
            of_mode.append(variant.seconds / naive.seconds)
    print_ratios(job, "(against the naive kernel)", [median(of_mode) for of_mode in ratios])


def print_cores(folder: Path, repeats: int) -> None:
    runs: dict[int, list[Usage]] = {n: [] for n in (1, 2, 4, 8, 16) if n <= len(CORES)}
    checksum = None
    for _ in range(repeats):
        for count, usages in runs.items():
            os.sched_setaffinity(0, CORES[:count])
            usage = run_device(folder, LARGE, ())
            checksum = checksum or usage.output.strip()
            check_sum(LARGE, usage, checksum)
            usages.append(usage)
    print(f"{LARGE.title}, with every watcher")
    print_row("", "CPU time", "wall time")
    walls = {count: median(usage.wall_seconds for usage in usages) for count, usages in runs.items()}
    for count, usages in runs.items():
        gain, target = walls[1] / walls[count], SPEED_UPS.get(count)
        verdict = f" (target {target:g}x{'' if gain >= target else ', missed'})" if target else ""
        times = (median(usage.seconds for usage in usages), walls[count])
        print_row(
            f"  cores: {count}",
            *(f"{seconds * 1e3:.0f} ms" for seconds in times),
            f"{gain:.2f}x faster{verdict}",
        )


def time_oclgrind(folder: Path, size: int, *flags: str) -> float:
    """Less a run whose kernel returns at once, to leave out starting up and compiling."""
    seconds = []
    for n in (0, size):
        buffer = f"<size={4 * size * size} float fill=1>\n"
        launch = (
            f"{SOURCES / 'naive.cl'}\nnaive\n{size} {size} 1\n16 16 1\n{buffer * 3}<size=4 int fill={n}>\n"
        )
        (folder / "naive.sim").write_text(launch)
        seconds.append(measure(folder, "oclgrind-kernel", "--num-threads", 1, *flags, "naive.sim").seconds)
    return seconds[1] - seconds[0]


def print_oclgrind(folder: Path, repeats: int) -> None:
    if not shutil.which("oclgrind-kernel"):
        print("Oclgrind is left out: install the package oclgrind to compare with it.")
        return
    job = Job(f"naive matrix product, n = {OCLGRIND_SIZE}", "naive", OCLGRIND_SIZE)
    timing = time_job(folder, job, repeats)
    print_job(job, timing)
    times = [time_oclgrind(folder, job.size, *flags) for flags in ((), ("--data-races", "--uninitialized"))]
    print_row("  Oclgrind, one run", "", *(f"{seconds / timing.plain:,.0f}x" for seconds in times))


def processor() -> str:
    names = (line for line in Path("/proc/cpuinfo").read_text().splitlines() if line.startswith("model name"))
    return next(names, platform.machine()).split(": ")[-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=9, help="runs for each median (default 9)")
    names = sorted({job.name for job in JOBS + VARIANTS} | {"cores"})
    parser.add_argument("--only", choices=names, help="time just this job")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if not (ROOT / "build" / "warpgrade").exists():
        sys.exit("Run make first.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.sched_setaffinity(0, CORES[:1])
        measure(folder, "gcc", "-O2", SOURCES / "plain.c", "-o", "plain")
        print(f"CPU device on {processor()}: CPU time, medians of {arguments.repeats}")
        print_row("", "plain loop", "--no-findings", "every watcher")
        for job in JOBS:
            if arguments.only in (None, job.name):
                print_job(job, time_job(folder, job, arguments.repeats))
        for job in VARIANTS:
            if arguments.only in (None, job.name):
                print_variant(folder, job, arguments.repeats)
        if not arguments.only:
            print_oclgrind(folder, arguments.repeats)
        if arguments.only in (None, "cores"):
            print_cores(folder, arguments.repeats)


if __name__ == "__main__":
    main()
