"""explain's page as data and in Chromium, and where check says that a wrong value came from."""

import json
import re

import pytest
from pages import Markup
from support import FIXTURES, ROOT, check, warpgrade, write

PROGRAMS = FIXTURES / "explain"
COURSE = FIXTURES / "authoring" / "course"
HOSTILE = "</script><script>window.injected = 1</script><img src=x onerror=window.injected=1><!--"


def explain(folder, source, *flags, **options):
    page = folder / f"{source.stem}.html"
    done = warpgrade("explain", source, "--out", page, *flags, **options)
    assert done.returncode == 0, done.stderr
    return page


def data_of(page):
    return json.loads(re.search("id=run>(.*?)</script>", page.read_text())[1])


def accesses(data, block, warp):
    steps = next(kept for kept in data["trace"]["blocks"] if kept["number"] == block)["warps"][warp]
    return [step for step in steps["first"] + steps["last"] if "offsets" in step]


def test_millions_of_threads_give_a_small_page_that_keeps_the_chosen_warp(tmp_path):
    page = explain(tmp_path, PROGRAMS / "transpose.cu", "--block", "5,100", "--warp", "3", "--", "1536")
    data = data_of(page)
    assert page.stat().st_size < 5_000_000
    assert data["trace"]["all_working"] == 1536**2
    load, store = accesses(data, 100 * 48 + 5, 3)
    assert load["offsets"] == [4 * (803 * 1536 + 160 + lane) for lane in range(32)]
    assert store["offsets"] == [4 * ((160 + lane) * 1536 + 803) for lane in range(32)]
    assert load["values"] == store["values"]
    assert [data["trace"]["arrays"][step["array"]]["name"] for step in (load, store)] == ["in", "out"]


FLOOD = """#include <stdio.h>
__global__ void flood(double2 *v) {
    __shared__ double2 tile[3000];
    for (int i = 0; i < 150; i++) {
        tile[(threadIdx.x + i) %% 3000] = v[threadIdx.x * 67 %% 1024];
        __syncthreads();
    }
    printf("%%0200d<<<<\\n", 1);
    v[1024 + blockIdx.x * 1024 + threadIdx.x] = tile[threadIdx.x];
}
int main() { double2 *v; cudaMalloc(&v, 1 << 20); cudaMemset(v, 1, 1 << 20); flood<<<6, 1024>>>(v); cudaDeviceSynchronize(); }
%s"""


def test_a_flood_of_everything_is_cut_and_the_page_says_so(tmp_path):
    page = explain(tmp_path, write(tmp_path / "flood.cu", FLOOD % (("// " + "<" * 500 + "\n") * 2000)))
    data = data_of(page)
    assert page.stat().st_size < 5_000_000
    assert "of the 6144 calls of printf" in data["left_out"][0] and "only to line" in data["left_out"][1]
    assert data["trace"]["blocks"][0]["warps"][1]["left_out"] > 0
    assert data["trace"]["arrays"][accesses(data, 0, 1)[-1]["array"]]["name"] == "v"
    assert accesses(data, 0, 1)[-1]["kind"] == "store"


@pytest.mark.parametrize(
    "flags, message",
    [
        (("--block", "8,0"), "8 x 32 x 1 blocks"),
        (("--block", "-1"), "not in the grid"),
        (("--warp", "8"), "from 0 to 7"),
        (("--launch", "1"), "the run makes 1"),
        (("--out", "transpose.cu"), "names a source file"),
    ],
)
def test_a_wrong_choice_is_refused(tmp_path, flags, message):
    done = warpgrade("explain", PROGRAMS / "transpose.cu", *flags, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr


def test_a_program_that_does_not_compile_gets_its_errors_and_no_page(tmp_path):
    done = warpgrade("explain", write(tmp_path / "a.cu", "int main() { oops; }"), cwd=tmp_path)
    assert done.returncode == 1
    assert "oops" in done.stderr and not list(tmp_path.glob("*.html"))


def test_a_kernel_that_launches_kernels_is_shown(tmp_path):
    text = """__global__ void child(int *a) { a[threadIdx.x + 1] = 1; }
__global__ void parent(int *a) { a[0] = 7; child<<<1, 64>>>(a); }
int main() { int *a; cudaMalloc(&a, 260); parent<<<1, 1>>>(a); cudaFree(a); }"""
    data = data_of(explain(tmp_path, write(tmp_path / "nested.cu", text)))
    assert data["launch"]["kernel"] == "parent"
    assert accesses(data, 0, 0)[0]["values"] == "07000000"


def triple(folder, body):
    return write(
        folder / "triple.cu",
        f"__global__ void triple(int *values, int n) {{\nint i = blockIdx.x * 32 + threadIdx.x;\n{body}\n}}\n",
    )


def test_an_exercise_shows_its_failing_run_and_nothing_secret(tmp_path):
    answer = triple(tmp_path, "values[i] *= i == 40 ? 4 : 3;")
    page = explain(tmp_path, answer, "--course", COURSE)
    assert data_of(page)["failure"]["writer"] == {
        "thread": {"block": 1, "thread": 8},
        "place": {"file": "triple.cu", "line": 3},
    }
    assert "canary" not in page.read_text().lower() and "atoi" not in page.read_text()

    message = check(answer, "--course", COURSE)["checks"][0]["message"]
    assert re.search(
        r"values\[40\] was written by thread 8 of block 1, at line 3, after it read values\[40\] = \d+\.",
        message,
    )


def test_it_shows_the_numbers_of_the_last_check(tmp_path):
    answer, own = triple(tmp_path, "values[i] *= 4;"), {"cwd": tmp_path, "env": {"XDG_STATE_HOME": tmp_path}}
    said = warpgrade("check", answer, "--course", COURSE, "--device", "cpu", **own).stdout
    assert "warpgrade explain --course" in said.splitlines()[-1]
    assert warpgrade("explain", "--course", COURSE, **own).returncode == 0
    assert (
        re.search(r"after it read .*", said)[0]
        in data_of(tmp_path / "triple.explain.html")["failure"]["text"]
    )


def test_a_hidden_failure_is_not_shown(tmp_path):
    answer = triple(tmp_path, "values[i] *= values[i] > 400000 ? 4 : 3;")
    answer.write_text(answer.read_text() + "int main() {}")
    assert check(answer, "--course", COURSE)["status"] == "failed"
    page = explain(tmp_path, answer, "--course", COURSE)
    assert (data_of(page)["failure"], data_of(page)["launch"]) == (None, None)
    assert "424242" not in page.read_text()


def test_check_says_when_no_thread_wrote_the_element(tmp_path):
    result = check(triple(tmp_path, "if (i < 50) values[i] *= 3;"), "--course", COURSE)
    assert "No thread wrote values[50]." in result["checks"][0]["message"]


@pytest.fixture(scope="module")
def hostile_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile")
    text = f'#include <stdio.h>\n// {HOSTILE} \u202e\n__global__ void k() {{ printf("{HOSTILE}\\x1b[2J\\n"); }}\n'
    source = write(folder / "<b>'x.cu", text + "int main() { k<<<1, 2>>>(); cudaDeviceSynchronize(); }")
    return explain(folder, source)


def test_the_page_is_self_contained_and_keeps_text_as_text(hostile_page):
    page = Markup(hostile_page.read_text())
    assert page.tags.count("script") == 2
    assert not {"img", "link", "iframe", "b"} & set(page.tags)
    assert data_of(hostile_page)["prints"][0]["text"] == HOSTILE + "\\x1b[2J\n"


def view(page):
    return page.text("[role=tab][aria-selected=true]")


@pytest.mark.slow
def test_a_partial_warp_shows_its_idle_lanes_by_mouse_and_keyboard(page, tmp_path):
    page.open(explain(tmp_path, ROOT / "solutions" / "partial_warp.cu"))
    assert (view(page), len(page.all(".threads .idle"))) == ("Launch", 28)
    page.point('[data-thread="96"]')
    assert "lane 0 of warp 3" in page.text(".details") and "warp 3: 4 active, 28 idle" in page.text(
        ".details"
    )
    page.click('[data-thread="64"]')
    page.point('[data-thread="96"]')
    page.point(".details")
    assert page.text(".details h3") == "Thread 64"
    page.open(tmp_path / "partial_warp.html")
    page.point("h1")
    page.press("TAB", "TAB", "DOWN", "RIGHT")
    assert page.text(".details h3") == "Thread 33"


@pytest.mark.slow
def test_a_naive_transpose_shows_its_sectors_its_cost_and_its_ptx(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "transpose.cu"))
    page.click('.grid [data-block="255"]')
    assert len(page.all(".threads .working")) == 26 * 2
    page.click(".notice .link")
    assert (view(page), len(page.all(".sector"))) == ("Memory", 32)
    assert "250 elements apart" in page.text(".verdict")
    page.point('[data-lane="3"]')
    assert "wrote out[750] = 3" in page.text(".readout")
    page.click(".chips .chip")
    assert page.text(".verdict b") == "Coalesced: 4 sectors."

    page.click("#tab-memory")
    page.press("LEFT")
    shares = {line.get_attribute("data-line"): line.text for line in page.all(".line.ran")}
    assert "estimated" in page.text(".lead") and "go different ways" in shares["7"]
    assert (
        max(shares, key=lambda line: int(re.match(r"\d*", shares[line])[0] or 0) * ("%" in shares[line]))
        == "8"
    )
    page.click('[aria-label="PTX of line 8"]')
    assert "st.global" in page.text('[data-line="8"] pre')


@pytest.mark.slow
def test_a_bank_conflict_and_shared_memory_at_a_barrier(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "banks.cu"))
    page.click("#tab-memory")
    assert len(page.all('button[data-bank="0"]')) == 32 and "32 passes" in page.text(".verdict")
    page.click("#tab-steps")
    page.click("[name=barrier]")
    assert page.text(".line.now code").strip() == "__syncthreads();"
    page.point(".shared .cell:nth-child(35)")
    assert page.text(".snapshot .readout") == "tile[1][2] = 34, written by thread (2, 1)."
    page.press("RIGHT")
    assert page.text('.lane-table [data-lane="2"]').split() == ["lane", "2", "[2][0]", "64"]
    page.press("LEFT", "LEFT")
    assert page.text(".line.now .number") == "7" and not page.all(".snapshot")


@pytest.mark.slow
def test_structs_vectors_and_wide_elements_are_drawn_as_they_lie(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "wide.cu"))
    page.click("#tab-memory")

    def choose(words):
        next(chip for chip in page.all(".chip") if words in chip.text).click()
        page.point('[data-lane="1"]')
        return page.text(".verdict"), page.text(".readout code")

    verdict, element = choose("from points")
    assert "4 bytes out of every 12" in verdict and element == "points+12B = 0x3f800000"
    assert choose("from colours")[1] == "colours[1].y = 1"
    assert choose("to sums")[0].startswith("No bank conflict")
    assert page.texts('button[data-bank="2"]') == ["1", "17"]
    assert "4 passes where 2 would do" in choose("from sums")[0]
    assert page.texts('button[data-bank="0"]') == ["0", "8", "16", "24"]


@pytest.mark.slow
def test_a_thread_that_should_print_is_told_from_one_that_should_not(page, tmp_path):
    answer = (ROOT / "solutions" / "warp_starts.cu").read_text().replace("== 0", "== 1")
    page.open(explain(tmp_path, write(tmp_path / "warp_starts.cu", answer)))
    assert page.texts(".threads .silent") == ["0", "32", "64"] * 2
    assert page.texts(".threads .wrong") == ["1", "33", "65"] * 2


@pytest.mark.slow
def test_it_opens_on_a_race_with_its_two_threads(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "race.cu"))
    writer, reader = (int(name.text.split()[1]) for name in page.all(".side b"))
    assert writer + reader == 63 and page.text(".middle code") == f"copy[{writer}]"
    assert (view(page), page.text(".line.now .number")) == ("Steps", "6")
    page.click(".side .link")
    assert page.text(".line.now .number") == "5"
    assert page.text(".lane-table .wrong b") == str(100 + writer)


@pytest.mark.slow
def test_it_opens_on_an_overrun_and_on_a_refused_launch(page, tmp_path):
    text = (PROGRAMS / "transpose.cu").read_text()
    page.open(explain(tmp_path, write(tmp_path / "over.cu", text.replace("y < n", "y <= n"))))
    assert view(page) == "Memory" and "in has 62,500 elements" in page.text(".verdict")
    page.open(explain(tmp_path, write(tmp_path / "large.cu", text.replace("dim3(32, 8)>", "dim3(32, 64)>"))))
    assert view(page) == "Source" and "2048" in page.text(".problems")


@pytest.mark.slow
def test_a_slow_answer_opens_on_its_source(page, tmp_path):
    page.open(explain(tmp_path, ROOT / "exercises" / "n_body.cu"))
    assert view(page) == "Source" and "as fast as" in page.text(".problems")


@pytest.mark.slow
def test_hostile_text_runs_nothing(page, hostile_page):
    page.open(hostile_page)
    assert HOSTILE in page.text(".details")
    for tab in page.all("[role=tab]"):
        tab.click()
    assert f"// {HOSTILE} \\u202e" in page.text(".excerpt")
    assert not page.all("img")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["transpose", "banks", "race"])
def test_every_view_fits_a_phone_and_is_legible(page, tmp_path, name, scheme):
    page.open(explain(tmp_path, PROGRAMS / f"{name}.cu"), width=360, scheme=scheme)
    for tab in page.all("[role=tab]"):
        tab.click()
        page.assert_legible(scheme)
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
