#!/usr/bin/env python3
"""Times each family of instructions on the CPU device, against the work that limits charge for it.

A limit bounds the time only if a unit of work takes about as long in every family. So each family's loop runs
until it meets the same limit. The time is the CPU time of all of the run's processes on one core, less that of a
run that launches nothing.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

from executor import MODES, ROOT, SOURCES, finish, print_row, processor, start

WORK = 16_000_000
ROUNDS = 1 << 30


def observe(folder: Path, mode: tuple[str, ...], *arguments: object) -> tuple[float, int, str]:
    """The seconds, the warp instructions and the output."""
    run = (ROOT / "build" / "warpgrade", "run", "--device", "cpu", "--profile", "h100", "--format", "json")
    process = start(folder, *run, "--instructions", WORK, *mode, SOURCES / "families.cu", "--", *arguments)
    usage = finish(folder, process, statuses=(0, 1))
    seen = json.loads(usage.output)
    return usage.seconds, seen["instructions"], seen["stdout"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="families to time (default: all)")
    arguments = parser.parse_args()
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = observe(folder, ())[2].split()
        idle = min(observe(folder, ())[0] for _ in range(3))
        print(f"CPU device on {processor()}: nanoseconds for a warp instruction, and for a unit of work")
        print_row("", "--no-findings", "every watcher")
        for family in arguments.names or names:
            cells = []
            for mode in MODES:
                seconds, instructions, _ = observe(folder, mode, family, ROUNDS)
                nanoseconds = (seconds - idle) * 1e9
                cells.append(f"{nanoseconds / instructions:6.1f} {nanoseconds / WORK:6.1f}")
            print_row(family, *cells)


if __name__ == "__main__":
    main()
