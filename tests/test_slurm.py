"""`batch --slurm` against a one-node Slurm that the tests start, with its own key, ports and folders."""

import contextlib
import getpass
import os
import re
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from classroom import (
    PASSED,
    RIGHT,
    batch,
    generate_class,
    grades,
    lay_out,
    read_until,
    start_batch,
    wait_until,
)
from device_rig import mock_driver
from support import need_packages, write
from timed_course import slower, timed_course

pytestmark = pytest.mark.slow

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=node Default=YES
PartitionName=teaching Nodes=node
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Slurm:
    def __init__(self, home):
        self.env = {"SLURM_CONF": str(home / "slurm.conf")}

    def tool(self, *command):
        return subprocess.run(
            command, env={**os.environ, **self.env}, capture_output=True, text=True
        ).stdout.split()

    def tasks(self, *filters):
        return self.tool("squeue", "--noheader", "--array", "--format=%i", *filters)


@pytest.fixture(scope="module")
def slurm():
    need_packages("slurmctld", "slurmd", "slurm-client", "munge")
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        cluster = Slurm(home)
        write(
            home / "slurm.conf",
            CONFIGURATION.format(home=home, user=getpass.getuser(), ports=[free_port(), free_port()]),
        )
        write(home / "munge.key", os.urandom(128)).chmod(0o600)
        log = stack.enter_context(open(home / "daemons.log", "w"))

        def start(name, *flags):
            daemon = subprocess.Popen(
                [f"/usr/sbin/{name}", *flags], env={**os.environ, **cluster.env}, stdout=log, stderr=log
            )
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        stack.callback(lambda: print((home / "daemons.log").read_text()[-4000:]))
        start(
            "munged",
            "--foreground",
            "--force",
            *(f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")),
            f"--socket={home}/munge.socket",
        )
        wait_until((home / "munge.socket").exists, 30)
        start("slurmctld", "-D")
        start("slurmd", "-D", "-N", "node")
        wait_until(lambda: cluster.tool("sinfo", "--noheader", "--format=%T") == ["idle"], 60)
        yield cluster
        cluster.tool("scancel", "--me")
        wait_until(lambda: not cluster.tasks(), 60)


@pytest.fixture
def small(tmp_path):
    return lay_out(tmp_path / "download", {"student-001/warp_starts.cu": RIGHT})


def job_number(line):
    return re.search(r"Slurm job (\d+)", line)[1]


def test_a_class_of_300_with_a_cancelled_task(tmp_path, slurm):
    download, out = tmp_path / "class.zip", tmp_path / "the 100% 'final' $grades"
    intended = generate_class(download, 300)
    with start_batch(
        download, out, "--slurm", "--tasks", "3", "--no-cache", "--", "--partition=teaching", env=slurm.env
    ) as running:
        job = job_number(read_until(running, "Submitted"))
        read_until(running, "/")  # some progress
        slurm.tool(
            "scancel",
            wait_until(lambda: slurm.tasks("--states=R", "--partition=teaching", f"--jobs={job}"))[0],
        )
        assert re.search(r"with tasks \d of 3", read_until(running, "Resubmitted"))
        assert running.wait() == 0
    assert grades(out) == intended
    assert len(list(out.glob("state/slurm/*.log"))) == 4
    batch(download, tmp_path / "here")
    assert (out / "grades.csv").read_bytes() == (tmp_path / "here/grades.csv").read_bytes()
    assert (out / "batch.json").read_bytes() == (tmp_path / "here/batch.json").read_bytes()
    assert "Submitted" not in batch(download, out, "--slurm", env=slurm.env).stderr


def test_a_killed_run_s_job_is_taken_over(tmp_path, slurm, small):
    flags = (small, tmp_path / "out", "--slurm", "--", "--hold")
    with start_batch(*flags, env=slurm.env) as running:
        job = job_number(read_until(running, "Submitted"))
        wait_until((tmp_path / "out/state/slurm/job.json").exists)
        running.kill()
    with start_batch(*flags, env=slurm.env) as running:
        assert job_number(read_until(running, "Waiting for")) == job
        slurm.tool("scontrol", "release", job)
        assert running.wait() == 0
    assert grades(tmp_path / "out") == {"student-001": PASSED}


def test_ctrl_c_cancels_the_job(tmp_path, slurm, small):
    with start_batch(small, tmp_path / "out", "--slurm", "--", "--hold", env=slurm.env) as running:
        job = job_number(read_until(running, "Submitted"))
        assert slurm.tasks(f"--jobs={job}")
        running.send_signal(signal.SIGINT)
        assert running.wait() == 3
    assert not slurm.tasks(f"--jobs={job}")


def test_failures_of_sbatch_and_of_the_tasks_are_shown(tmp_path, slurm, small):
    out = tmp_path / "out"
    assert (
        "invalid partition"
        in batch(small, out, "--slurm", "--", "--partition=none", env=slurm.env, status=3).stderr
    )
    assert (
        "--unconfined"
        in batch(small, out, "--slurm", env={**slurm.env, "WARPGRADE_BOUNDARY": "none"}, status=3).stderr
    )
    assert not (out / "grades.csv").exists()


def test_tasks_that_share_a_gpu_time_a_class(tmp_path, slurm):
    course, out = timed_course(tmp_path / "course", ["fast"], 2, 4), tmp_path / "out"
    download = lay_out(tmp_path / "class", {f"student-00{n}/lab.cu": slower(n) for n in (1, 3)})
    env = slurm.env | mock_driver(tmp_path)
    batch(download, out, "--device", "auto", "--slurm", "--tasks", "2", course=course, env=env)
    assert grades(out, "lab") == {"student-001": ("passed", "5"), "student-003": ("failed", "3")}
    assert "Leaderboard" in (out / "index.html").read_text()
