"""What the tests of HTML pages share: their markup, and Chromium."""

import contextlib
import html.parser
import shutil

from support import need_packages

CONTRAST = """
const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4)
    .reduce((sum, part, at) => sum + part * [0.2126, 0.7152, 0.0722][at], 0.05);
const behind = (node) => getComputedStyle(node).backgroundColor.startsWith("rgba")
    ? behind(node.parentElement) : getComputedStyle(node).backgroundColor;
const ratios = [...document.body.querySelectorAll(":not(option)")].filter((node) => node.firstChild?.nodeValue?.trim())
    .map((node) => light(getComputedStyle(node).color) / light(behind(node)));
return [light(behind(document.body)), Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))];
"""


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


@contextlib.contextmanager
def chromium():
    need_packages("chromium", "chromium-driver", "python3-selenium")
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    for flag in (
        "--headless=new",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as driver:
        yield driver


class Tab:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, width=1280, scheme="light"):
        metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.driver.get("about:blank")
        self.driver.get(path.as_uri())

    def all(self, selector):
        """Those that can be seen."""
        script = (
            "return [...document.querySelectorAll(arguments[0])].filter((node) => node.checkVisibility())"
        )
        return self.driver.execute_script(script, selector)

    def texts(self, selector):
        return [found.text for found in self.all(selector)]

    def text(self, selector):
        return self.all(selector)[0].text

    def click(self, selector):
        self.all(selector)[0].click()
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def actions(self):
        from selenium.webdriver import ActionChains

        return ActionChains(self.driver, duration=0)

    def point(self, selector):
        self.actions().move_to_element(self.all(selector)[0]).perform()

    def press(self, *keys):
        """Each is text, or the name of a key such as ENTER."""
        from selenium.webdriver import Keys

        self.actions().send_keys(*(getattr(Keys, key, key) for key in keys)).perform()

    def press_control(self, letter):
        from selenium.webdriver import Keys

        self.actions().key_down(Keys.CONTROL).send_keys(letter).key_up(Keys.CONTROL).perform()

    def assert_legible(self, scheme):
        brightness, least_contrast = self.driver.execute_script(CONTRAST)
        assert (brightness > 0.5) == (scheme == "light")
        assert least_contrast >= 4.5

    def assert_untroubled(self):
        assert self.driver.execute_script("return window.injected") is None
        assert self.driver.get_log("browser") == []
