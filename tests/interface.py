"""What scripts can rely on: each command's flags, and the fields of the JSON that it prints."""

import json
import re

from support import FIXTURES, SAMPLES, warpgrade

RELEASED = FIXTURES / "released"


def commands():
    return re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", warpgrade("help").stdout, re.M)


def flags_of(command):
    text = warpgrade(*command.split(), "--help").stdout
    return sorted(
        {flag for pair in re.findall(r"^ +(?:(-\w), )?(--[\w-]+)", text, re.M) for flag in pair if flag}
    )


def paths_in(value, prefix=""):
    if isinstance(value, list):
        return {path for item in value for path in paths_in(item, prefix)}
    if isinstance(value, dict):
        return {path for key in value for path in {prefix + key} | paths_in(value[key], f"{prefix}{key}.")}
    return set()


def json_fields(command):
    course = ["--course", RELEASED / "course"]
    answers = [RELEASED / "class" / student / "warp_starts.cu" for student in ("student002", "student004")]
    answers.append(SAMPLES / "warp_starts" / "wrong" / "operators_swapped.cu")
    arguments = {
        "check": [*course, "--device", "cpu", "--exercise", "warp_starts", *answers],
        "run": ["--device", "cpu", "--metrics", RELEASED / "race.cu"],
        "list": course,
        "verify": [*course, "--device", "cpu", "warp_starts"],
        "doctor": ["--device", "cpu"],
    }[command]
    printed = warpgrade(command, "--format", "json", *arguments).stdout
    values = [json.loads(printed)] if command == "doctor" else list(map(json.loads, printed.splitlines()))
    return sorted(paths_in(values))
