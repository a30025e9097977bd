"""A course whose speed is measured, made from fixtures/timed/answers.cu."""

import json

from support import FIXTURES, write

ANSWERS = FIXTURES / "timed/answers.cu"
MOVED_WORK = [
    *["side_stream", "host_thread", "other_kernel", "restarts_the_clock", "work_before_main"],
    *["host_computes", "host_computes_behind_calls", "managed_host_reads"],
]
SKIPPED_WORK = [
    *["late_host_thread", "managed_opened", "less_work", "own_easy_input"],
    *["stops_the_clock", "stops_the_clock_and_leaves"],
]


def solving_with(body):
    """An answer whose solve() does this, whatever the argument."""
    helpers = ANSWERS.read_text().partition("void solve(")[0]
    return f"{helpers}void solve(const unsigned *in, unsigned *out) {{ {body} }}\n"


def slower(times):
    """A right answer that takes so many times as long as the solution."""
    return solving_with(f"for (int i = 0; i < {times}; i++) launch(in, out);")


def timed_course(folder, arguments, full, zero):
    """Its exercise `lab` has a check of the result, and then one of speed for each argument."""
    on_cpu = {"args": "honest", "profile": "h100"}
    checks = [{"name": "right", "run": on_cpu, "buffer": {"result": "out", "type": "unsigned"}}]
    speed = {"points": 4, "needs": "right", "speed": {"full": full, "zero": zero}}
    checks += [{"name": argument, "run": {"args": argument}, **speed} for argument in arguments]
    write(folder / "rubrics/lab.yaml", json.dumps({"run": {"harness": "harness.cu"}, "checks": checks}))
    write(folder / "rubrics/harness.cu", "int main(" + ANSWERS.read_text().partition("int main(")[2])
    write(folder / "solutions/lab.cu", slower(1))
    return folder
