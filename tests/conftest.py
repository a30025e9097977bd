import functools
import json
import signal

import pytest
from pages import Tab, chromium
from support import warpgrade

# A shell ignores SIGINT in its background jobs, and the tests of Ctrl-C would hand that on to warpgrade.
if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
    signal.signal(signal.SIGINT, signal.default_int_handler)


@functools.cache
def why_no_gpu():
    return json.loads(warpgrade("doctor", "--format", "json").stdout).get("why_no_gpu")


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


@pytest.fixture
def page(browser):
    """A tab in which no script may fail, and none that a student wrote may run."""
    tab = Tab(browser)
    yield tab
    tab.assert_untroubled()


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and why_no_gpu():
        pytest.skip(f"needs a GPU: {why_no_gpu()}")


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return
    passed, failed, errors, skipped = (
        len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed" + (f", {skipped} skipped" if skipped else ""))
