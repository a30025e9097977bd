"""index.html and the student's page, as markup and in Chromium."""

import html
import re

import pytest
from classroom import COURSE, RIGHT, WRONG, answer, batch, copy_of_course, grades, sample, wait_until, zipped
from pages import Markup
from support import warpgrade, write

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
    assert 'class="score partial"' in (tmp_path / "out/feedback/one/lab.html").read_text()


def students(page):
    return page.texts("#grades td:first-child")


def open_submission(page, student):
    page.click(f"#grades tbody tr:nth-child({students(page).index(student) + 1}) td:nth-child(2)")


@pytest.mark.slow
def test_summaries(page, out):
    page.open(out / "index.html")
    assert page.texts(".tiles b") == ["1", "4", "0", "1"]
    assert page.texts(".histogram span") == ["1", "", "3", "", "", "", "", "", "", "", "1"]
    assert page.texts(".bars li")[0].startswith("Lane 0 of each warp says where it starts\n4 failed")
    page.click(".mistake summary")
    assert page.texts(".mistake[open] a") == ["student-10", "student-2"]


@pytest.mark.slow
def test_the_table_sorts_searches_and_filters(page, out):
    page.open(out / "index.html")
    page.click("#grades th:nth-child(1)")
    assert students(page) == [HOSTILE, "élève", "nothing", "student-1", "student-2", "student-10"]
    page.click("#grades th:nth-child(4)")
    page.click("#grades th:nth-child(4)")
    assert page.texts("#grades td:nth-child(4)") == ["10 / 10"] + ["2 / 10"] * 3 + ["0 / 10"] * 2
    page.all("#search")[0].send_keys("ELEVE")
    assert students(page) == ["élève"]
    page.click(".tiles [data-status=missing]")
    assert students(page) == ["nothing"]
    page.click(".histogram [data-bin='10']")
    assert students(page) == ["student-1"]
    page.click("#clear")
    assert len(students(page)) == 6


@pytest.mark.slow
def test_a_submission_shows_its_source_findings_diff_and_lanes(page, out):
    page.open(out / "index.html")
    open_submission(page, HOSTILE)
    assert page.texts("#who") == [HOSTILE]
    assert "</td></template><script>window.injected = 1</script> × 2" in page.texts(".diff .got td")
    assert "last = threadIdx.x;" in page.texts(".source .marked")[0]
    assert "shared-race" in page.texts(".source .marked .remark")[0]
    page.click("#next")
    assert page.texts("#score") == ["missing"]
    page.click("#close")
    open_submission(page, "student-2")
    assert len(page.all(".lanes td.silent")) == 4
    page.driver.back()
    page.click("h1")
    assert not page.all("dialog")


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_is_legible_in_both_schemes(page, out, scheme):
    page.open(out / "index.html", scheme=scheme)
    open_submission(page, HOSTILE)
    page.assert_legible(scheme)


@pytest.mark.slow
def test_a_submission_fits_a_phone(page, out):
    page.open(out / "index.html", width=360)
    open_submission(page, HOSTILE)
    (dialog,) = page.all("dialog")
    assert dialog.get_property("scrollWidth") <= dialog.get_property("clientWidth")


COMMENT = f'=1+1, "quoted"; {HOSTILE} ğ'


@pytest.mark.slow
def test_a_class_is_marked_by_keyboard_and_no_mark_is_lost(page, tmp_path):
    course, out = copy_of_course(tmp_path), tmp_path / "out"
    with open(course / "rubrics/warp_starts.yaml", "a") as rubric:
        rubric.write("\n  - {name: Is easy to read, points: 2, manual: true}\n")
    download = write(
        tmp_path / "class.zip", zipped({f"{name}/{NAME}": RIGHT for name in ("# one", HOSTILE, "=two;=x")})
    )
    batch(download, out, course=course, status=3)
    page.driver.execute_cdp_cmd(
        "Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)}
    )
    page.open(out / "index.html")
    open_submission(page, "# one")
    page.press("m", "3", "ENTER")
    assert page.texts("#fault") == ["3 is more than the most there is, 2."]
    page.press("BACKSPACE", "1,5", "ENTER", COMMENT, "ENTER", "ENTER", "ENTER")
    assert page.texts("#who") == [HOSTILE]
    page.press("2", "ESCAPE", "l", "4", "ENTER", COMMENT, "ENTER")
    page.driver.refresh()
    assert page.texts("dialog .save") == ["Save marks (2 unsaved)"]
    assert [found.get_attribute("value") for found in page.all(".source li[value='4'] .comment")] == [COMMENT]
    page.press("LEFT", "u", "50%", "ENTER", "ENTER", "-1")
    page.press_control("s")
    wait_until((tmp_path / "marks.csv").exists, 30)
    batch(download, out, "--adjust", tmp_path / "marks.csv", course=course)
    assert list(grades(tmp_path / "out").values()) == [("failed", "11.5"), ("passed", "12"), ("failed", "10")]
    page.driver.refresh()
    assert page.texts("dialog .save") == ["Save marks"] and not page.all(".edited")
    page.press("LEFT")
    assert page.texts("#notes")[0].endswith(f"on line 4 of {NAME}: {COMMENT}.")
    assert [found.get_attribute("value") for found in page.all(".comment")] == [COMMENT]


@pytest.mark.slow
def test_a_large_class_is_laid_out_a_part_at_a_time(page, tmp_path):
    files = {f"student-{number:04}/{NAME}": RIGHT if number % 3 else WRONG for number in range(3000)}
    batch(write(tmp_path / "class.zip", zipped(files)), tmp_path / "out")
    page.open(tmp_path / "out/index.html")
    assert len(page.all("#grades tbody tr")) == 300 and page.texts("#count") == ["3000 of 3000"]
    assert page.driver.execute_script("return document.querySelectorAll('.source').length") == 0
    page.click("#more")
    assert len(page.all("#grades tbody tr")) == 600
    page.all("#search")[0].send_keys("2997")
    page.click("#grades tbody tr:not([hidden]) td:nth-child(2)")
    assert page.texts("#who") + page.texts("#score") == ["student-2997", "2 / 10"]
