"""Compares the CPU device's estimates with times recorded on a GPU.

usage: estimate.py [--profile NAME] [--all] [--cost] [PROGRAM.cu ...]

Each program in bench/estimate/ has a .tsv beside it with its kernels' times. To record one:

    nvcc -DTIMED -arch=sm_90 bench/estimate/textbook.cu -o timed && ./timed > bench/estimate/textbook.h100.tsv
"""

import argparse
import itertools
import json
import resource
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CLEARLY_DIFFERENT = 1.25
ENOUGH = f"--instructions={10**11}"


@dataclass
class Kernel:
    job: str
    name: str
    measured: float
    estimated: float
    bound: str


def run(program: Path, profile: str, *flags: str) -> tuple[Any, float]:
    """What `warpgrade run` saw, and its processor time."""
    command = [str(ROOT / "build" / "warpgrade"), "run", str(program), "--device", "cpu", *flags]
    command += ["--profile", profile, "--format", "json", "--timeout", "600"]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seen = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    return seen, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(program: Path, profile: str, metrics: list[Any]) -> list[Kernel]:
    rows = [line.split("\t") for line in program.with_suffix(f".{profile}.tsv").read_text().splitlines()]
    return [
        Kernel(job, name, float(time), found["estimated_us"], found["bound_by"])
        for (job, name, time), found in zip(rows, metrics, strict=True)
    ]


def summarise(kernels: list[Kernel]) -> str:
    error = statistics.median(abs(k.estimated / k.measured - 1) for k in kernels)
    near = sum(0.5 <= k.estimated / k.measured <= 2 for k in kernels)
    pairs = [
        fast.estimated < slow.estimated
        for fast, slow in itertools.permutations(kernels, 2)
        if fast.job == slow.job and slow.measured > CLEARLY_DIFFERENT * fast.measured
    ]
    return (
        f"median error {error:.0%}, {near} of {len(kernels)} within a factor of 2, "
        f"{sum(pairs)} of {len(pairs)} pairs in the right order"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--profile", default="h100")
    parser.add_argument("--all", action="store_true", help="list every kernel, not only the far ones")
    parser.add_argument(
        "--cost", action="store_true", help="compare the time of a run with and without --metrics"
    )
    parser.add_argument("programs", nargs="*", type=Path)
    options = parser.parse_args()
    recorded = sorted((ROOT / "bench" / "estimate").glob(f"*.{options.profile}.tsv"))
    for program in options.programs or [times.with_suffix("").with_suffix(".cu") for times in recorded]:
        if options.cost:
            run(program, options.profile, "--instructions=1")  # only to compile it
        flags = [ENOUGH] if options.cost else [ENOUGH, "--no-findings"]
        seen, seconds = run(program, options.profile, "--metrics", *flags)
        kernels = compare(program, options.profile, seen["metrics"])
        print(f"{program.name}: {summarise(kernels)}")
        if options.cost:
            watched = run(program, options.profile, *flags)[1]
            print(
                f"  {seconds:.1f} s, and {watched:.1f} s without --metrics: {seconds / watched:.2f} times as long"
            )
        for k in kernels:
            ratio = k.estimated / k.measured
            if options.all or not 0.5 <= ratio <= 2:
                print(f"  {k.name:32} {k.measured:9.1f} {k.estimated:9.1f} {ratio:5.2f}  {k.bound}")


if __name__ == "__main__":
    main()
