"""cuBLAS, cuRAND, cuFFT and dynamic parallelism. The .out files are an H100's, from fixtures/libraries/record."""

import json
import re

import pytest
from support import FIXTURES, warpgrade

FOLDER = FIXTURES / "libraries"
NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d*)?(?:e[-+]\d+)?(?![\w.])")


def observe(name, *arguments):
    done = warpgrade("run", "--device", "cpu", "--format", "json", FOLDER / f"{name}.cu", "--", *arguments)
    return json.loads(done.stdout)


def assert_as_recorded(seen, recording, tolerance):
    """`tolerance` gives a line's relative and absolute error."""
    assert seen["outcome"] == "exited", seen.get("reason")
    lines = (FOLDER / recording).read_text().splitlines()
    for number, (ours, theirs) in enumerate(zip(seen["stdout"].splitlines(), lines, strict=True), 1):
        relative, absolute = tolerance(theirs)
        expected = pytest.approx(list(map(float, NUMBER.findall(theirs))), rel=relative, abs=absolute)
        assert NUMBER.sub("", ours) == NUMBER.sub("", theirs), f"line {number}"
        assert list(map(float, NUMBER.findall(ours))) == expected, f"line {number}: {ours}"


def exact(_line):
    return 0, 0


def kinds(seen):
    return {finding["kind"] for finding in seen["findings"]}


def test_cublas_computes_what_a_gpu_does():
    seen = observe("blas")
    assert_as_recorded(seen, "blas.out", lambda line: (1e-6 if re.search("trs|nrm2", line) else 0, 0))
    assert kinds(seen) == {"bad-launch"}  # the two pairs of types that do not go together
    assert {launch["kernel"] for launch in seen["launches"]} == {"twice"}


def test_cublas_refuses_what_a_gpu_does():
    assert_as_recorded(observe("blas", "refusals"), "blas.refusals.out", exact)


def test_curand_gives_a_gpus_sequences():
    def tolerance(line):
        return {"n": (1e-6, 2e-6), "l": (1e-6, 2e-6), "N": (1e-12, 1e-12), "L": (1e-12, 0)}.get(
            line[2], (0, 0)
        )

    assert_as_recorded(observe("rand"), "rand.out", tolerance)


def test_cufft_computes_what_a_gpu_does():
    seen = observe("fft")
    assert_as_recorded(seen, "fft.out", lambda line: (1e-8, 0) if "Z" in line else (1e-5, 0.1))
    assert kinds(seen) == {"bad-launch"}


def test_cufft_plans_with_wide_sizes_equal_the_plain_ones():
    seen = observe("fft_wide")
    assert (seen["stdout"], seen["findings"]) == ("statuses 0, changed 1, equal 1 1\n" * 3, [])


def test_kernels_launch_kernels_in_the_promised_order():
    seen = observe("children")
    assert_as_recorded(seen, "children.out", exact)
    assert seen["findings"] == []


def test_a_kernel_hears_of_a_refused_launch_and_the_host_of_a_childs_fault():
    seen = observe("children", "refusals")
    assert_as_recorded(seen, "children.refusals.out", exact)
    assert "2048 threads" in seen["findings"][0]["message"]
    assert seen["findings"][-1]["kernel"] == "append"


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        ("long_lead", "out-of-bounds", "cublasSgemm reads A up to element 33 of a buffer that has only 32"),
        ("short_lead", "bad-launch", "lda is 3, but must be at least 4"),
        ("lead_into_padding", "uninitialized", "element 16 of the buffer that holds B"),
        ("beta", "uninitialized", "element 0 of the buffer that holds C"),
        ("host", "host-pointer", "cublasSscal reads x, which is not in device memory"),
        ("freed", "use-after-free", "cublasScopy writes y"),
        ("early", "missing-sync", "cublasScopy"),
        ("streams", "global-race", "fill"),
        ("spectrum", "out-of-bounds", "cufftExecR2C writes odata up to element 16"),
        ("bytes", "out-of-bounds", "curandGenerateUniform writes output up to element 127"),
    ],
)
def test_a_mistake_is_found_at_its_line(mistake, kind, words):
    seen = observe("mistakes", mistake)
    (finding,) = [finding for finding in seen["findings"] if not finding["advice"]]
    assert finding["kind"] == kind
    assert words in finding["message"]
    assert (FOLDER / "mistakes.cu").read_text().splitlines()[finding["line"] - 1].endswith(f"// {mistake}")


def test_a_sound_call_has_no_finding_and_is_no_launch():
    seen = observe("mistakes", "none")
    assert (seen["stdout"], seen["findings"], seen["launches"]) == ("cudaSuccess\n", [], [])


@pytest.mark.parametrize(
    ("argument", "name"),
    [
        ("sobol", "Sobol32"),
        ("banded", "cublasSgbmv"),
        ("halves", "half precision"),
        ("huge", "beyond 32 bits"),
    ],
)
def test_what_is_lacking_is_unsupported_by_name(argument, name):
    seen = observe("mistakes", argument)
    assert seen["outcome"] == "unsupported"
    assert name in seen["reason"]
