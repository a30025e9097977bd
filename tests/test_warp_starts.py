"""The sample answers to warp_starts get the marks and the feedback that their top comments ask for."""

import pytest
from support import ROOT, SAMPLES, check, warpgrade, write

RUBRIC = ("--rubric", ROOT / "rubrics/warp_starts.yaml")
SOLUTION = (ROOT / "solutions/warp_starts.cu").read_text()
WRONG = {
    "block_too_large": (0, ["2048 threads", "limit is 1024", "12 |"]),
    "fixed_loop": (2, ["wrong thread", "should come from thread 32 of block 0"]),
    "host_prints": (2, ["printed by the host"]),
    "launch_swapped": (0, ["96 blocks of 2 threads", "asks for <<<2, 96>>>", "Mend that first"]),
    "missing_semicolon": (0, ['missing_semicolon.cu:8: error: expected a ";"']),
    "no_sync": (2, ["printed 6 lines", "cudaDeviceSynchronize()", "12 |"]),
    "operators_swapped": (
        2,
        ["block 0, warp 1 starts at thread 32", "0, warp 1 starts at thread 1\n", "block 1, warp 2  "],
    ),
}


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("warp_starts/right/*.cu")), ids=lambda path: path.stem)
def test_right_answer(path):
    result = check(path, *RUBRIC)
    assert (result["status"], result["score"], result["max_score"]) == ("passed", 10, 10)
    assert result["findings"] == []


@pytest.mark.parametrize("path", sorted(SAMPLES.glob("warp_starts/wrong/*.cu")), ids=lambda path: path.stem)
def test_wrong_answer_is_told_why_once(path):
    score, phrases = WRONG[path.stem]
    done = warpgrade("check", "--device", "cpu", path, *RUBRIC)
    assert done.returncode == 1
    assert f" {score} / 10" in done.stdout
    assert [done.stdout.count(phrase) for phrase in phrases] == [1] * len(phrases), done.stdout


def test_starter_scores_nothing():
    assert check(ROOT / "exercises/warp_starts.cu")["score"] == 0


@pytest.mark.parametrize(
    ("old", "new", "score", "phrase"),
    [
        (
            'starts at thread %d\\n", blockIdx.x, warp, threadIdx.x);',
            '", blockIdx.x, warp), printf("starts at thread %u\\n", threadIdx.x);',
            10,
            "",
        ),
        ("lane == 0", "threadIdx.x == 0 || threadIdx.x == 32 || threadIdx.x == 64", 7, "160"),
        ("warpStarts", "warp_starts", 5, "no kernel named warpStarts"),
        ("%d\\n", "%d", 2, "End each one with \\n"),
        ("return 0", "return 1", 0, "status 1"),
    ],
    ids=["in-two-pieces", "fixed-sizes", "other-name", "no-newline", "bad-status"],
)
def test_other_answers(tmp_path, old, new, score, phrase):
    assert old in SOLUTION
    result = check(write(tmp_path / "warp_starts.cu", SOLUTION.replace(old, new)))
    assert result["score"] == score
    assert phrase in "\n".join(item["message"] for item in result["checks"])
