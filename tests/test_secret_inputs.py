"""Secret inputs, idle kernels, checked buffers and <warpgrade.h>, on the CPU device and on a GPU."""

import struct

import pytest
from device_rig import SIGNED, Program
from support import FIXTURES

N = 256
INPUTS = [
    {"kernel": "add", "argument": i, "number_class": SIGNED, "size": 4, "least": -9, "most": 9}
    for i in (0, 1)
]
A, B, C = ({"kernel": "add", "argument": i} for i in range(3))
SUM = {"result": "sum"}
SOURCE = FIXTURES / "runtime/secrets.cu"


@pytest.fixture(scope="module")
def on_cpu(tmp_path_factory):
    return Program(SOURCE, tmp_path_factory.mktemp("secrets")).on_device


@pytest.fixture(scope="module", params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def run(request, tmp_path_factory):
    if request.param == "cpu":
        return request.getfixturevalue("on_cpu")
    return Program(SOURCE, tmp_path_factory.mktemp("secrets"), "recorder").on_gpu


def numbers(content, code="i", count=N):
    return struct.unpack_from(f"{count}{code}", content)


def test_inputs_fill_their_range_and_follow_the_seed(run, on_cpu):
    seen = run("plain", seed=1, inputs=INPUTS, buffers=[A, B, C])
    a, b, c = (numbers(seen.buffer(i)) for i in range(3))
    assert set(a) == set(b) == set(range(-9, 10)) and a != b
    assert c == tuple(map(sum, zip(a, b, strict=True)))
    assert numbers(on_cpu("plain", seed=1, inputs=INPUTS, buffers=[C]).buffer()) == c
    assert numbers(run("plain", seed=2, inputs=INPUTS, buffers=[C]).buffer()) != c
    assert not seen.records["input_problem"]


@pytest.mark.parametrize(
    "case",
    ["roomy", "packed", "managed", "twice", "graph", "large", "large_other_first", "large_managed_then_host"]
    + ["chunks", "chunks_copies_first"]
    + [f"large_then_{what}" for what in ("copies", "kernel", "hidden_kernel", "free", "reset")],
)
def test_a_buffer_is_what_the_last_launch_left_however_it_is_held(run, on_cpu, case):
    expected = on_cpu("plain", seed=5, inputs=INPUTS, buffers=[C]).buffer()
    assert run(case, seed=5, inputs=INPUTS, buffers=[C]).buffer()[: 4 * N] == expected


def test_the_host_can_still_change_a_part_that_it_had_sent(run):
    seen = run("patched", inputs=[INPUTS[0] | {"least": 1}], buffers=[C])
    assert [value > 0 for value in numbers(seen.buffer(), count=3)] == [True, False, True]


@pytest.mark.parametrize("case", ["plain", "chunks", "chunks_copies_first", "harness"])
def test_a_fill_makes_no_finding(on_cpu, case):
    seen = on_cpu(case, findings=True, inputs=INPUTS, buffers=[C, SUM])
    assert {finding["kind"] for finding in seen.json("finding")} == {"leak"}


@pytest.mark.parametrize("case", ["plain", "graph"])
def test_idle_kernels_are_recorded_and_change_nothing(run, case):
    seen = run(case, kernels="idle", inputs=INPUTS, buffers=[A, C])
    assert [launch["kernel"] for launch in seen.json("launch")] == ["add"]
    assert any(numbers(seen.buffer(0)))
    assert seen.buffer(1) == b"\xcd" * 4 * N


def test_zeroing_kernels_leave_zeros(on_cpu):
    assert on_cpu("plain", kernels="zero", inputs=INPUTS, buffers=[C]).buffer() == bytes(4 * N)


@pytest.mark.parametrize(
    ("case", "inputs", "words"),
    [
        (
            "never",
            INPUTS,
            "Argument 0 of add (counting from 0) could not be given its test values: that kernel never",
        ),
        (
            "null",
            INPUTS,
            "Argument 1 of add (counting from 0) could not be given its test values: that argument does",
        ),
        ("plain", [INPUTS[0] | {"argument": 3}], "no such argument"),
        ("plain", [INPUTS[0] | {"least": 0.2, "most": 0.8}], "no value from its minimum"),
        ("too_long", [], "warpgrade_input could not be filled: it runs past the end"),
    ],
)
def test_an_input_that_cannot_be_filled_says_why(run, case, inputs, words):
    (record,) = run(case, inputs=inputs).json("input_problem")
    assert words in record["problem"]


@pytest.mark.parametrize("case", ["harness", "harness_managed", "harness_host"])
def test_a_harness_gives_inputs_and_takes_a_result_from_any_stream(run, on_cpu, case):
    seen = run(case, seed=3, buffers=[SUM])
    assert set(numbers(seen.buffer())) == set(range(-18, 19, 2))
    assert seen.buffer() == on_cpu("harness", seed=3, buffers=[SUM]).buffer()
    assert (seen.stdout, seen.records["harness_text"]) == ("debug checked 256\n", [b"checked 256\n"])
    assert not any("Synchronize" in call["name"] for call in seen.json("call"))


def test_a_result_named_twice_has_no_content(run):
    assert "more than once" in run("harness_twice", buffers=[SUM]).buffer()


def test_each_type_stays_in_its_range_and_each_call_gives_new_values(run):
    names = ["bytes", "wide", "floats", "doubles", "halves", "again"]
    seen = run("types", buffers=[{"result": name} for name in names])
    assert set(numbers(seen.buffer(0), "b", 4096)) == set(range(-128, 4))
    for index, code, least, most in [
        (1, "Q", 0, 2**64),
        (2, "f", -2, 5),
        (3, "d", 1e-300, 2e-300),
        (4, "e", -3, 3),
    ]:
        values, margin = numbers(seen.buffer(index), code), (most - least) / 10
        assert least <= min(values) < least + margin and most - margin < max(values) <= most
    assert seen.buffer(5) != seen.buffer(2)


@pytest.mark.slow
def test_a_result_may_be_a_gibibyte(run):
    content = run("gigabyte", buffers=[SUM]).buffer()
    assert len(content) == 1 << 30 and content[-8:] == content[:8] == struct.pack("2i", 7, 7)
