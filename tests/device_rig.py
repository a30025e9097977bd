"""Runs a program straight against warpgrade-device or the recorder, and gives the records that they send."""

import collections
import json
import os
import re
import shutil
import socket
import struct
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from support import FIXTURES, ROOT

LIBRARY = ROOT / "build/lib/warpgrade"
SIGNED, UNSIGNED, FLOAT = range(3)


def toolkits_nvcc():
    """The nvcc on PATH may be a wrapper script outside the toolkit, so it is asked where it really lives."""
    found = shutil.which("nvcc") or f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin/nvcc"
    steps = subprocess.run(
        [Path(found).resolve(), "-dryrun", "-c", "a.cu"], capture_output=True, text=True
    ).stderr
    return Path(re.search("_HERE_=(.*)", steps)[1]).resolve() / "nvcc"


NVCC = toolkits_nvcc()


def frame_names():
    names, number = {}, 0
    for name, given in re.findall(
        r"^    FRAME_(\w+)(?: = (\d+))?,", (ROOT / "grader/protocol/report.h").read_text(), re.M
    ):
        number = int(given) if given else number + 1
        names[number] = name.lower()
    return names


@dataclass
class Seen:
    status: int
    stdout: str
    device_errors: str
    records: dict

    def json(self, kind):
        return [json.loads(record) for record in self.records[kind]]

    def buffer(self, index=-1):
        """Its content, or the words that say why it has none."""
        line, _, content = self.records["buffer"][index].partition(b"\n")
        return json.loads(line).get("problem") or content


def read_records(file):
    file.seek(0)
    names, records = frame_names(), collections.defaultdict(list)
    while header := file.read(8):
        kind, size = struct.unpack("II", header)
        records[names[kind]].append(file.read(size))
    return records


def frame(kind, payload):
    return struct.pack("II", kind, len(payload)) + payload


def with_descriptors(report, channel):
    """A command's prefix that puts these where protocol/report.h expects them."""
    redirections = f"7>&{report}" if report else "7>&-", f"8<&{channel}" if channel else "8<&-"
    moves = "3>&7" if report else "", "4<&8" if channel else ""
    return ["bash", "-c", f'exec "$@" {" ".join(redirections + moves)}', "bash"]


class Program:
    """Compiled once, and linked with the stand-in or the recorder."""

    def __init__(self, source, folder, runtime="standin", flags=()):
        shutil.copy(ROOT / "grader/compile/warpgrade.cuh", folder / "warpgrade.h")
        self.path, self.folder = folder / runtime, folder
        code = "-gencode=arch=compute_75,code=compute_75"
        libraries = [
            f"-L{LIBRARY}",
            f"-lwarpgrade-{runtime}",
            f"-Xlinker=-rpath={LIBRARY}",
            "-Xlinker=--no-as-needed",
        ]
        libraries += ["-cudart=none"] if runtime == "standin" else ["-cudart=shared"]
        command = [NVCC, code, *flags, "-O2", "--keep", "-I.", source, "-o", self.path, *libraries]
        subprocess.run(command, cwd=folder, check=True)
        self.ptx = (folder / f"{source.stem}.ptx").read_bytes()

    def on_device(self, *arguments, device_env=None, **setup):
        ours, theirs = socket.socketpair()
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as report, ours, theirs:
            given.write(frame(1, json.dumps({"profile": "h100", **setup}).encode()) + frame(2, self.ptx))
            given.seek(0)
            device = subprocess.Popen(
                [*with_descriptors(report.fileno(), ours.fileno()), LIBRARY / "warpgrade-device"],
                stdin=given,
                stderr=subprocess.PIPE,
                pass_fds=(report.fileno(), ours.fileno()),
                env={**os.environ, **(device_env or {})},
                text=True,
            )
            ours.close()
            try:
                done = self.run(arguments, None, theirs.fileno(), {})
                theirs.close()
                errors = device.communicate(timeout=60)[1]
            finally:
                device.kill()
            return Seen(device.returncode, done.stdout, errors, read_records(report))

    def on_gpu(self, *arguments, seed=0, kernels="run", inputs=(), buffers=()):
        orders = ["report", "fill", f"seed {seed}"] + ["idle"] * (kernels == "idle")
        orders += [
            "input {argument} {number_class} {size} 1 {least} {most} {kernel}".format(**one) for one in inputs
        ]
        orders += [
            ("result {result}" if "result" in one else "buffer {argument} {kernel}").format(**one)
            for one in buffers
        ]
        with tempfile.TemporaryFile() as report:
            done = self.run(arguments, report.fileno(), None, {"WARPGRADE_ORDERS": "\n".join(orders)})
            return Seen(0, done.stdout, "", read_records(report))

    def run(self, arguments, report, channel, env):
        return subprocess.run(
            [*with_descriptors(report, channel), self.path, *map(str, arguments)],
            pass_fds=[descriptor for descriptor in (report, channel) if descriptor],
            env={**os.environ, **env},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=60,
        )


def mock_driver(folder):
    """Builds the mock of libcuda.so.1 there, and gives the environment that loads it."""
    headers = next(NVCC.parent.parent.glob("**/include/cuda.h")).parent
    command = ["cc", "-O3", "-shared", "-fPIC", "-I", headers, FIXTURES / "timed/mock_driver.c"]
    command.append(f"-DMOCK_IDENTITY={zlib.crc32(bytes(folder))}")
    subprocess.run([*command, "-o", folder / "libcuda.so.1"], check=True)
    return {"LD_LIBRARY_PATH": str(folder)}


def mock_toolkit(folder):
    """The nvcc of a toolkit whose runtime is the folder's mock driver, so that warpgrade finds a working GPU."""
    toolkit = folder / "toolkit"
    # A confined compiler can follow links only into /usr.
    subprocess.run(
        ["cp", "-rsL" if NVCC.is_relative_to("/usr") else "-rL", NVCC.parent.parent, toolkit], check=True
    )
    copies = {toolkit / "bin/nvcc": NVCC} | dict.fromkeys(
        toolkit.glob("**/libcudart.so*"), folder / "libcuda.so.1"
    )
    for path, original in copies.items():
        path.unlink()
        shutil.copy(original, path)
    return toolkit / "bin/nvcc"
