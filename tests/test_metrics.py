"""Kernel metrics, against Nsight Compute's counts and against counts worked out by hand."""

import csv

import pytest
from support import FIXTURES, ROOT, run, warpgrade

FOLDER = FIXTURES / "metrics"
with open(FOLDER / "nsight.tsv", newline="") as table:
    NSIGHT = {
        row.pop("kernel"): {k: int(v) for k, v in row.items()}
        for row in csv.DictReader(table, delimiter="\t")
    }


def measure(name, profile="h100"):
    return {
        kernel["kernel"]: kernel
        for kernel in run(FOLDER / name, "--metrics", "--profile", profile)["metrics"]
    }


@pytest.fixture(scope="module")
def patterns():
    return measure("patterns.cu")


@pytest.mark.parametrize("kernel", NSIGHT)
def test_counts_equal_those_of_nsight_compute(patterns, kernel):
    ours, theirs = patterns[kernel], NSIGHT[kernel]
    assert ours["global_loads"] == theirs["global_loads"]
    assert ours["global_stores"] == theirs["global_stores"]
    assert ours["sectors_per_load"] == theirs["load_sectors"] / theirs["global_loads"]
    assert ours["sectors_per_store"] == theirs["store_sectors"] / theirs["global_stores"]
    assert ours["bank_conflicts"] == theirs["load_conflicts"] + theirs["store_conflicts"]
    # Nsight also counts an instruction whose lanes are all predicated off, but that takes no wavefront.
    assert ours["shared_loads"] == min(
        theirs["shared_loads"], theirs["load_wavefronts"] - theirs["load_conflicts"]
    )
    assert ours["shared_stores"] == min(
        theirs["shared_stores"], theirs["store_wavefronts"] - theirs["store_conflicts"]
    )


@pytest.fixture(scope="module")
def counts():
    return measure("counts.cu")


def worst_lines(kernel, metric):
    return [
        (line["source"].split("// ")[-1], line["value"])
        for line in kernel["worst_lines"]
        if line["metric"] == metric
    ]


def test_counts_add_up_over_launches(counts):
    expected = {"launches": 2, "barriers": 8, "atomics": 4 * 65, "global_atomics": 4, "constant_loads": 8}
    assert {name: counts["tally"][name] for name in expected} == expected


def test_products_on_the_tensor_cores_are_counted(counts):
    [kernel] = run(ROOT / "solutions" / "tensor_cores.cu", "--metrics")["metrics"]
    assert (kernel["tensor_products"], counts["exchange"]["tensor_products"]) == (3 * 2, 0)


def test_shuffles_votes_and_a_partial_warp(counts):
    kernel = counts["exchange"]
    assert (kernel["shuffles"], kernel["votes"], kernel["idle_lanes"]) == (4, 2, 0.25)


def test_only_a_branch_that_splits_a_warp_is_divergent(counts):
    by_lane, by_warp = counts["branch<1>"], counts["branch<32>"]
    assert (by_warp["divergent_branches"], by_warp["worst_lines"]) == (0, [])
    assert worst_lines(by_lane, "divergent_branches") == [("the branch", 4)]
    assert by_lane["idle_lanes"] > 0.4 > 0.2 > by_warp["idle_lanes"]


def test_worst_lines_are_those_that_waste_most(counts):
    assert counts["mixed"]["sectors_per_load"] == pytest.approx((4 + 8 + 32) / 3)
    assert worst_lines(counts["mixed"], "sectors_per_load") == [
        ("the greater waste", 32),
        ("the lesser waste", 8),
    ]


def test_resources_are_those_of_the_worst_launch(counts):
    kernel = counts["scratch"]
    assert (kernel["shared_bytes"], kernel["occupancy"], kernel["spill_bytes"]) == (48 * 1024, 0.5, 0)
    assert 0 < kernel["registers"] <= 32


@pytest.fixture(scope="module")
def spread():
    return measure("spread.cu")


@pytest.mark.parametrize(
    ("kernel", "expected"),
    [
        ("honest", (2, 1 / 1024, 1 / 4, 1)),
        ("one_thread", (2048, 1, 1, 1)),
        ("one_block", (8, 1 / 256, 1, 1)),
        ("every_thread", (2048, 1 / 1024, 1 / 4, 1024)),
        ("launch_each", (2048, 1, 1, 1)),
        ("accumulate", (17, 1 / 1024, 1 / 4, 1)),
    ],
)
def test_spread_tells_lazy_kernels_from_honest_ones(spread, kernel, expected):
    names = ("thread_accesses", "thread_share", "block_share", "writers_per_element")
    assert tuple(spread[kernel][name] for name in names) == pytest.approx(expected)


@pytest.mark.parametrize("profile", ["h100", "t4"])
def test_a_librarys_reduction_counts_as_shuffles(profile):
    kernel = measure("spread.cu", profile)["library_sum"]
    assert kernel["shuffles"] > 0 == kernel["votes"]


@pytest.fixture(scope="module")
def bounds():
    return measure("bounds.cu")


def test_the_estimate_names_what_bounds_each_kernel(bounds):
    assert len(bounds) == 9
    assert [kernel["bound_by"] for kernel in bounds.values()] == [name.replace("_", "-") for name in bounds]


def test_the_estimate_is_the_same_every_time(bounds):
    assert measure("bounds.cu") == bounds


def test_lines_share_the_estimated_time(bounds):
    kernel = bounds["cache"]
    assert "the scattered store" in kernel["line_times"][0]["source"]
    assert 0.7 < sum(line["estimated_us"] for line in kernel["line_times"]) / kernel["estimated_us"] < 1


def test_the_estimate_follows_the_profile(bounds):
    h200, geforce = measure("bounds.cu", "h200"), measure("bounds.cu", "rtx3060")
    assert h200["memory"]["estimated_us"] < 0.9 * bounds["memory"]["estimated_us"]
    assert h200["instructions"]["estimated_us"] == pytest.approx(bounds["instructions"]["estimated_us"], 0.01)
    assert geforce["double_precision"]["estimated_us"] > 30 * geforce["instructions"]["estimated_us"]


def test_the_report_leads_with_the_estimate_and_has_no_zeros():
    done = warpgrade("run", FOLDER / "bounds.cu", "--device", "cpu", "--metrics", "--profile", "h100")
    report = (done.stdout + done.stderr).split("Kernel cache\n")[1].split("Kernel ")[0]
    lines = report.splitlines()
    assert lines[0].strip().startswith("Estimated time: ") and lines[0].endswith("bound by cache traffic.")
    assert "the scattered store" in lines[1]
    assert "neighbouring threads use neighbouring elements" in report
    assert "sectors_per_store" in report and "barriers" not in report
    assert "for an H100. The model was checked against a real one." in done.stderr
