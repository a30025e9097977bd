"""explain's page as data and in Chromium, and where check says that a wrong value came from."""

import json
import re

import pytest
from support import FIXTURES, ROOT, check, warpgrade, write
from test_batch_page import Markup, browser  # noqa: F401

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
    ],
)
def test_a_choice_outside_the_launch_is_refused(tmp_path, flags, message):
    done = warpgrade("explain", PROGRAMS / "transpose.cu", *flags, cwd=tmp_path)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in done.stderr


def test_a_program_that_does_not_compile_gets_its_errors_and_no_page(tmp_path):
    done = warpgrade("explain", write(tmp_path / "a.cu", "int main() { oops; }"), cwd=tmp_path)
    assert done.returncode == 1
    assert "oops" in done.stderr and not list(tmp_path.glob("*.html"))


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
    assert re.search(r"values\[40\] was written by thread 8 of block 1, at line 3, after it read values\[40\] = \d+\.", message)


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


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1280):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def text(self, selector):
        return self.all(selector)[0].text

    def click(self, selector):
        self.all(selector)[0].click()

    def point(self, selector):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).move_to_element(self.all(selector)[0]).perform()

    def press(self, *names):
        from selenium.webdriver import ActionChains, Keys

        ActionChains(self.driver).send_keys(*(getattr(Keys, name) for name in names)).perform()

    @property
    def view(self):
        return self.text("[role=tab][aria-selected=true]")


@pytest.fixture
def page(browser):  # noqa: F811
    yield Page(browser)
    assert browser.get_log("browser") == []


@pytest.mark.slow
def test_a_partial_warp_shows_its_idle_lanes_by_mouse_and_keyboard(page, tmp_path):
    page.open(explain(tmp_path, ROOT / "solutions" / "partial_warp.cu"))
    assert (page.view, len(page.all(".threads .idle"))) == ("Launch", 28)
    page.point('[data-thread="96"]')
    assert "lane 0 of warp 3" in page.text(".details") and "warp 3: 4 active, 28 idle" in page.text(".details")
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
    assert (page.view, len(page.all(".sector"))) == ("Memory", 32)
    page.point('[data-lane="3"]')
    assert "wrote out[750] = 3" in page.text(".readout")
    page.click(".chips .chip")
    assert page.text(".verdict b") == "Coalesced: 4 sectors."

    page.click("#tab-memory")
    page.press("LEFT")
    shares = {line.get_attribute("data-line"): line.text for line in page.all(".line.ran")}
    assert "estimated" in page.text(".lead") and "go different ways" in shares["7"]
    assert max(shares, key=lambda line: int(re.match(r"\d*", shares[line])[0] or 0) * ("%" in shares[line])) == "8"
    page.click('[aria-label="PTX of line 8"]')
    assert "st.global" in page.text('[data-line="8"] pre')


@pytest.mark.slow
def test_a_bank_conflict_and_shared_memory_at_a_barrier(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "banks.cu"))
    page.click("#tab-memory")
    assert len(page.all('[data-bank="0"] button')) == 32 and "32 passes" in page.text(".verdict")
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
def test_it_opens_on_a_race_with_its_two_threads(page, tmp_path):
    page.open(explain(tmp_path, PROGRAMS / "race.cu"))
    writer, reader = (int(name.text.split()[1]) for name in page.all(".side b"))
    assert writer + reader == 63 and page.text(".middle code") == f"copy[{writer}]"
    assert (page.view, page.text(".line.now .number")) == ("Steps", "6")
    page.click(".side .link")
    assert page.text(".line.now .number") == "5"
    assert page.text(".lane-table .wrong b") == str(100 + writer)


@pytest.mark.slow
def test_it_opens_on_an_overrun_and_on_a_refused_launch(page, tmp_path):
    text = (PROGRAMS / "transpose.cu").read_text()
    page.open(explain(tmp_path, write(tmp_path / "over.cu", text.replace("y < n", "y <= n"))))
    assert page.view == "Memory" and "astray" in page.text(".verdict")
    page.open(explain(tmp_path, write(tmp_path / "large.cu", text.replace("dim3(32, 8)>", "dim3(32, 64)>"))))
    assert page.view == "Source" and "2048" in page.text(".problems")


@pytest.mark.slow
def test_hostile_text_runs_nothing(page, hostile_page):
    page.open(hostile_page)
    assert HOSTILE in page.text(".details")
    for tab in page.all("[role=tab]"):
        tab.click()
    assert f"// {HOSTILE} \\u202e" in page.text(".excerpt")
    assert page.driver.execute_script("return window.injected") is None and not page.all("img")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["transpose", "banks", "race"])
def test_every_view_fits_a_phone(page, tmp_path, name):
    page.open(explain(tmp_path, PROGRAMS / f"{name}.cu"), width=360)
    for tab in page.all("[role=tab]"):
        tab.click()
        assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 360
