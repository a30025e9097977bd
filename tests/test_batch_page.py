"""index.html and the student's page, as markup and in Chromium."""

import html.parser
import re
import shutil

import pytest
from classroom import COURSE, RIGHT, WRONG, answer, batch, copy_of_course, grades, sample, wait_until, zipped
from support import need_packages, warpgrade, write

NAME = "warp_starts.cu"
HOSTILE = '<img src=x onerror="window.injected=1">\'&amp;<!--'


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    files = {
        f"student-1/{NAME}": RIGHT,
        f"student-2/{NAME}": WRONG,
        f"student-10/{NAME}": WRONG + b"// the same mistake in another file\n",
        f"élève/{NAME}": sample("wrong/missing_semicolon"),
        f"{HOSTILE}/{HOSTILE}/{NAME}": answer("markup"),
        f"nothing/{HOSTILE}.pdf": b"",
    }
    batch(write(folder / "class.zip", zipped(files)), folder / "out")
    return folder / "out"


class Markup(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


def assert_inert(text, scripts):
    page = Markup(text)
    assert page.tags.count("script") == scripts
    assert not {"img", "link", "iframe"} & set(page.tags)
    assert not [name for name, _ in page.attributes if name == "src" or name.startswith("on")]
    assert all(value.startswith("#") for name, value in page.attributes if name == "href")
    assert "<script>window.injected = 1</script>" in page.text and "\\x1b[2J" in page.text


def test_the_class_page_is_self_contained_and_keeps_text_as_text(out):
    assert_inert((out / "index.html").read_text(), scripts=1)


def test_so_does_a_student_s_page(tmp_path):
    done = warpgrade(
        "check",
        write(tmp_path / NAME, answer("markup")),
        "--course",
        COURSE,
        "--device",
        "cpu",
        "--format",
        "html",
    )
    assert_inert(done.stdout, scripts=0)


def overview_of(tmp_path, rubric, sources, *flags):
    write(tmp_path / "course/rubrics/lab.yaml", f"version: 1\nchecks:\n{rubric}")
    download = write(
        tmp_path / "class.zip", zipped({f"{name}/lab.cu": text for name, text in sources.items()})
    )
    batch(download, tmp_path / "out", *flags, course=tmp_path / "course")
    return (tmp_path / "out/index.html").read_text()


def groups_in(page, kind):
    found = re.findall(f"<details class={kind}><summary>.*?<span>(.*?)<small>.*?<p>(.*?)</p>", page)
    return {tuple(re.findall(">([^<]+)</a>", links)): html.unescape(heading) for heading, links in found}


def test_a_heading_holds_for_everyone_under_it(tmp_path):
    overrun = "__global__ void k(int *a) {{ {} }}\nint main() {{ int *a; cudaMalloc(&a, {}); k<<<1, 1>>>(a); cudaDeviceSynchronize(); }}\n"
    sources = {
        "one": overrun.format("a[8] = 1;", 32),
        "same": overrun.format("a[8] = 1;", 32),
        "two": overrun.format("a[4] = 1;", 16),
        "tile": overrun.format("extern __shared__ volatile int tile[]; tile[0] = 1;", 32),
    }
    rubric = "".join(
        f"  - {{name: Clean {n}, points: 1, run: {{args: [x{n}]}}, clean: true}}\n" for n in (1, 2)
    )
    page = overview_of(tmp_path, rubric, sources)
    mistakes = groups_in(page, "mistake")
    assert list(mistakes) == [("one", "same", "two"), ("tile",)]
    assert "element …" in mistakes["one", "same", "two"] and "shared" in mistakes["tile",]
    assert groups_in(page, "copies") == {("one", "same"): "handed in byte-identical files"}


@pytest.mark.parametrize(
    ("most", "score", "labels"),
    [
        (12, 10, [str(points) for points in range(13)]),
        (25, 10, ["0–4", "5–9", "10–14", "15–19", "20–24", "25"]),
        (3, 1.5, ["0–<1", "1–<2", "2–<3", "3"]),
    ],
)
def test_the_histogram_s_labels_are_its_ranges(tmp_path, most, score, labels):
    rubric = f"  - {{name: A, points: {score}, launch: {{grid: 2}}}}\n  - {{name: B, points: {most - score}, launch: {{grid: 3}}}}\n"
    page = overview_of(tmp_path, rubric, {"one": RIGHT})
    bars = re.findall("<button data-bin.*?<span>(.?).*?<small>(.*?)</small>", page)
    assert [Markup(label).text for _, label in bars] == labels
    assert [Markup(label).text.startswith(str(int(score))) for height, label in bars if height == "1"] == [
        True
    ]
    assert "<td class=partial>partial" in page


@pytest.fixture(scope="module")
def browser():
    need_packages("chromium", "chromium-driver", "python3-selenium")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--window-size=1280,900",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return [
            found for found in self.driver.find_elements("css selector", selector) if found.is_displayed()
        ]

    def texts(self, selector):
        return [found.text for found in self.all(selector)]

    def click(self, selector):
        self.all(selector)[0].click()
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def students(self):
        return self.texts("#grades td:first-child")

    def open(self, student):
        self.click(f"#grades tbody tr:nth-child({self.students().index(student) + 1}) td:nth-child(2)")


@pytest.fixture
def page(browser, out):
    browser.get("about:blank")
    browser.get((out / "index.html").as_uri())
    yield Page(browser)
    assert browser.execute_script("return window.injected") is None
    assert browser.get_log("browser") == []


@pytest.mark.slow
def test_summaries(page):
    assert page.texts(".tiles b") == ["1", "4", "0", "1"]
    assert page.texts(".histogram span") == ["1", "", "3", "", "", "", "", "", "", "", "1"]
    assert page.texts(".bars li")[0].startswith("Lane 0 of each warp says where it starts\n4 failed")
    page.click(".mistake summary")
    assert page.texts(".mistake[open] a") == ["student-10", "student-2"]


@pytest.mark.slow
def test_the_table_sorts_searches_and_filters(page):
    page.click("#grades th:nth-child(1)")
    assert page.students() == [HOSTILE, "élève", "nothing", "student-1", "student-2", "student-10"]
    page.click("#grades th:nth-child(4)")
    page.click("#grades th:nth-child(4)")
    assert page.texts("#grades td:nth-child(4)") == ["10 / 10"] + ["2 / 10"] * 3 + ["0 / 10"] * 2
    page.all("#search")[0].send_keys("ELEVE")
    assert page.students() == ["élève"]
    page.click(".tiles [data-status=missing]")
    assert page.students() == ["nothing"]
    page.click(".histogram [data-bin='10']")
    assert page.students() == ["student-1"]
    page.click("#clear")
    assert len(page.students()) == 6


@pytest.mark.slow
def test_a_submission_shows_its_source_findings_diff_and_lanes(page):
    page.open(HOSTILE)
    assert page.texts("#who") == [HOSTILE]
    assert "</td></template><script>window.injected = 1</script> × 2" in page.texts(".diff .got td")
    assert "last = threadIdx.x;" in page.texts(".source .marked")[0]
    assert "shared-race" in page.texts(".source .marked .remark")[0]
    page.click("#next")
    assert page.texts("#score") == ["missing"]
    page.click("#close")
    page.open("student-2")
    assert len(page.all(".lanes td.silent")) == 4
    page.driver.back()
    page.click("h1")
    assert not page.all("dialog")


CONTRAST = """
const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
const behind = (node) => getComputedStyle(node).backgroundColor.startsWith("rgba")
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
const ratios = [...document.body.querySelectorAll(":not(option)")].filter((node) => node.firstChild?.nodeValue?.trim())
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)));
return [light(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
"""


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(page, scheme):
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
    page.open(HOSTILE)
    brightness, least_contrast = page.driver.execute_script(CONTRAST)
    assert (brightness > 0.5) == (scheme == "light")
    assert least_contrast >= 4.5


COMMENT = f'=1+1, "quoted"; {HOSTILE} ğ'


@pytest.fixture
def marking(browser, tmp_path):
    """A page with a manual check, and a function that runs its batch again with the file that it saves."""
    course, out = copy_of_course(tmp_path), tmp_path / "out"
    with open(course / "rubrics/warp_starts.yaml", "a") as rubric:
        rubric.write("\n  - {name: Is easy to read, points: 2, manual: true}\n")
    download = write(
        tmp_path / "class.zip", zipped({f"{name}/{NAME}": RIGHT for name in ("# one", HOSTILE, "=two;=x")})
    )
    batch(download, out, course=course, status=3)
    browser.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    browser.get((out / "index.html").as_uri())
    yield (
        Page(browser),
        lambda: batch(
            download,
            out,
            "--adjust",
            wait_until(lambda: next(tmp_path.glob("marks.csv"), None), 30),
            course=course,
        ),
    )
    assert browser.execute_script("return window.injected") is None
    assert browser.get_log("browser") == []


@pytest.mark.slow
def test_a_class_is_marked_by_keyboard_and_no_mark_is_lost(marking, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    page, apply_marks = marking

    def press(*keys):
        ActionChains(page.driver).send_keys(*keys).perform()

    page.open("# one")
    press("m", "3", Keys.ENTER)
    assert page.texts("#fault") == ["3 is more than the most there is, 2."]
    press(Keys.BACKSPACE, "1,5", Keys.ENTER, COMMENT, Keys.ENTER, Keys.ENTER, Keys.ENTER)
    assert page.texts("#who") == [HOSTILE]
    press("2", Keys.ESCAPE, "l", "4", Keys.ENTER, COMMENT, Keys.ENTER)
    page.driver.refresh()
    assert page.texts("dialog .save") == ["Save marks (2 unsaved)"]
    assert [found.get_attribute("value") for found in page.all(".source li[value='4'] .comment")] == [COMMENT]
    press(Keys.LEFT, "u", "50%", Keys.ENTER, Keys.ENTER, "-1")
    ActionChains(page.driver).key_down(Keys.CONTROL).send_keys("s").key_up(Keys.CONTROL).perform()
    apply_marks()
    assert list(grades(tmp_path / "out").values()) == [("failed", "11.5"), ("passed", "12"), ("failed", "10")]
    page.driver.refresh()
    assert page.texts("dialog .save") == ["Save marks"] and not page.all(".edited")
    press(Keys.LEFT)
    assert page.texts("#notes")[0].endswith(f"on line 4 of {NAME}: {COMMENT}.")
    assert [found.get_attribute("value") for found in page.all(".comment")] == [COMMENT]


@pytest.mark.slow
def test_a_large_class_is_laid_out_a_part_at_a_time(browser, tmp_path):
    files = {f"student-{number:04}/{NAME}": RIGHT if number % 3 else WRONG for number in range(3000)}
    batch(write(tmp_path / "class.zip", zipped(files)), tmp_path / "out")
    browser.get((tmp_path / "out/index.html").as_uri())
    page, shown = Page(browser), "return document.querySelectorAll('#grades tbody tr:not([hidden])').length"
    assert browser.execute_script(shown) == 300 and page.texts("#count") == ["3000 of 3000"]
    assert browser.execute_script("return document.querySelectorAll('.source').length") == 0
    page.click("#more")
    assert browser.execute_script(shown) == 600
    page.all("#search")[0].send_keys("2997")
    page.click("#grades tbody tr:not([hidden]) td:nth-child(2)")
    assert page.texts("#who") + page.texts("#score") == ["student-2997", "2 / 10"]
