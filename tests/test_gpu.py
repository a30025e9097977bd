"""The same programs on a real GPU and on the CPU device. Tests that are not marked hold the CPU device to what a
GPU did."""

import pytest
from support import FIXTURES, SAMPLES, check, run, warpgrade, write

GPU = FIXTURES / "gpu"
gpu = pytest.mark.gpu
on_both = pytest.mark.parametrize("device", ["cpu", pytest.param("gpu", marks=gpu)])


def programs(folder):
    return pytest.mark.parametrize(
        "path", sorted((SAMPLES / folder).rglob("*.cu")), ids=lambda path: path.stem
    )


def observe(path, *arguments, device="gpu", flags=()):
    return run(path, "--no-findings", *flags, "--", *arguments, device=device)


@gpu
@programs("warp_starts")
def test_warp_starts_scores_the_same(path):
    on_gpu, on_cpu = (check(path, "--exercise", "warp_starts", device=device) for device in ("gpu", "cpu"))
    assert on_gpu["device"]["kind"] == "gpu"
    assert on_gpu["status"] == ("passed" if path.parent.name == "right" else "failed")
    assert [(c["status"], c["score"]) for c in on_gpu["checks"]] == [
        (c["status"], c["score"]) for c in on_cpu["checks"]
    ]


@gpu
@programs("correct")
def test_samples_are_observed_alike(path):
    on_gpu, on_cpu = observe(path), observe(path, device="cpu")
    assert (on_gpu["outcome"], on_gpu["exit_code"]) == ("exited", 0)
    assert sorted(on_gpu["stdout"].splitlines()) == sorted(path.with_suffix(".out").read_text().splitlines())
    # The recorder places a graph's kernels at the graph's launch, and the CPU device at their capture.
    if path.stem == "graph_capture":
        for launch in on_gpu["launches"] + on_cpu["launches"]:
            del launch["line"]
    # These size their launches for the GPU that they find.
    if path.stem not in ("grid_sync", "occupancy_launch", "thrust_reduce_and_sort"):
        assert on_gpu["launches"] == on_cpu["launches"]


@gpu
@pytest.mark.parametrize(
    "name", ["too_many_threads", "zero_blocks", "host_array_to_kernel", "printf_never_flushed"]
)
def test_launches_that_go_wrong_are_observed_alike(name):
    on_gpu, on_cpu = (observe(SAMPLES / "faulty" / f"{name}.cu", device=device) for device in ("gpu", "cpu"))
    assert on_gpu["launches"] == on_cpu["launches"]


@on_both
def test_buffers_calls_and_replaced_launches(device):
    result = check(GPU / "pipeline.cu", "--rubric", GPU / "pipeline.yaml", device=device)
    assert result["device"]["kind"] == device
    assert [c["message"] for c in result["checks"] if c["status"] != "passed"] == []


@on_both
def test_the_limit_on_device_memory(tmp_path, device):
    rubric = "version: 1\ntitle: Small\nlimits: {device_memory: 1MB}\nchecks:\n  - {name: Ends, exit: 0}\n"
    source = "int main() { int *p; for (int i = 0; i < 4; i++) cudaMalloc(&p, 500000); }\n"
    result = check(
        write(tmp_path / "greedy.cu", source),
        "--rubric",
        write(tmp_path / "rubrics/greedy.yaml", rubric),
        device=device,
    )
    assert result["status"] == "failed" and "of device memory" in result["checks"][0]["message"]


FLUSHING = """device reset free free-host copy-back copy-in copy-default memset-pinned memset-managed own-stream
    default-stream joined-stream event callback""".split()
NOT_FLUSHING = """sleep last-error free-null copy-within copy-async copy-async-ordinary memset other-stream
    poll-event poll-stream""".split()


@on_both
@pytest.mark.parametrize("call", FLUSHING + NOT_FLUSHING)
def test_which_calls_flush(device, call):
    seen = observe(GPU / "waits.cu", call, device=device)
    assert seen["launches"][0]["flushed"] == (call in FLUSHING)
    assert seen["stdout"].startswith("host\ndevice\n" if call in FLUSHING else "host\nend\n")


def grade_lines(tmp_path, name, arguments, output):
    rubric = f"version: 1\ntitle: Lines\nrun: {{args: [{arguments}]}}\nchecks:\n  - name: Lines\n    output: {output}\n"
    return check(
        GPU / f"{name}.cu", "--rubric", write(tmp_path / f"rubrics/{name}.yaml", rubric), device="gpu"
    )


@gpu
def test_text_that_came_by_luck_does_not_count(tmp_path):
    expected = "{from: device, lines: [device]}"
    assert grade_lines(tmp_path, "waits", "device", expected)["status"] == "passed"
    assert grade_lines(tmp_path, "waits", "sleep", expected)["status"] == "failed"
    assert grade_lines(tmp_path, "waits", "callback", expected)["status"] == "passed"


@gpu
def test_no_line_is_dropped(tmp_path):
    expected = "{from: device, match: '^line \\d+ of', count: 400000}"
    assert grade_lines(tmp_path, "many_lines", 400_000, expected)["status"] == "passed"
    assert len(set(observe(GPU / "many_lines.cu", 400_000)["stdout"].splitlines())) == 400_000


@gpu
def test_an_endless_kernel_is_a_timeout():
    assert observe(GPU / "endless_kernel.cu", flags=["--timeout", "1"])["outcome"] == "timeout"


@on_both
def test_a_host_crash_is_a_crash(device):
    seen = observe(GPU / "host_crash.cu", device=device)
    assert (seen["outcome"], seen["line"]) == ("crash", 13)
    assert seen["stdout"] == "from the device\nbefore the crash\n"


@gpu
@pytest.mark.parametrize(
    ("name", "lines"), [("cublas_dot", ["30"]), ("nested_launch", ["child of 0", "child of 1"])]
)
def test_a_library_and_a_nested_launch_print_the_same(name, lines):
    for device in ("gpu", "cpu"):
        assert sorted(observe(GPU / f"{name}.cu", device=device)["stdout"].splitlines()) == lines


@gpu
@pytest.mark.parametrize(
    ("sample", "kinds"),
    [
        ("faulty/missing_bounds_check", {"out-of-bounds"}),
        ("faulty/reverse_through_shared", {"shared-race"}),
        ("correct/matmul_tiled", set()),
    ],
)
def test_clean_uses_compute_sanitizer_where_the_rubric_pins_the_gpu(tmp_path, sample, kinds):
    rubric = "version: 1\ntitle: Clean\ndevice: gpu\nchecks:\n  - {name: Clean, clean: true}\n"
    path = SAMPLES / f"{sample}.cu"
    result = check(path, "--rubric", write(tmp_path / "rubrics" / f"{path.stem}.yaml", rubric), device="gpu")
    assert result["status"] == ("failed" if kinds else "passed"), result
    found = [finding for finding in result["findings"] if finding["kind"] != "leak"]
    assert {finding["kind"] for finding in found} == kinds
    assert {f["kind"] for f in found if "compute-sanitizer" in f["message"] and f["line"]} == kinds


def test_asking_for_a_gpu_where_none_is_visible_is_our_failure():
    done = warpgrade("run", "--device", "gpu", GPU / "host_crash.cu", env={"CUDA_VISIBLE_DEVICES": ""})
    assert done.returncode == 3 and "driver" in done.stderr
