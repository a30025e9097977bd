#!/usr/bin/env python3
"""Times `warpgrade check` of each of the course's solutions once it is compiled.

The timed grade has another seed and another cap on memory, so that none of its runs is in the cache.
"""

import argparse
import tempfile
from pathlib import Path
from statistics import median

from check import ROOT, WARPGRADE, seconds_of

TARGET_SECONDS = 3


def seconds_to_grade(folder: Path, solution: Path) -> float:
    answer = folder / solution.name
    # A copy of the solution would share its runs.
    answer.write_text(f"{solution.read_text()}\nint edited;\n")
    check = (WARPGRADE, "check", "--device", "cpu", str(answer))
    seconds_of(folder, *check, "--seed", "1", "--memory", "2000")
    return seconds_of(folder, *check, "--seed", "2", "--memory", "2001")


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    with tempfile.TemporaryDirectory() as name:
        times = {path.stem: seconds_to_grade(Path(name), path) for path in ROOT.glob("solutions/*.cu")}
    for exercise in sorted(times, key=times.__getitem__)[-5:]:
        print(f"{exercise:<28}{times[exercise] * 1e3:8.0f} ms")
    over = sum(seconds >= TARGET_SECONDS for seconds in times.values())
    print(
        f"{f'median of {len(times)}':<28}{median(times.values()) * 1e3:8.0f} ms  {over} over {TARGET_SECONDS} s"
    )


if __name__ == "__main__":
    main()
