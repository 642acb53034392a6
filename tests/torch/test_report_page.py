"""The report's page, in Firefox."""

import shutil
from pathlib import Path

import pytest
import torch
from log_support import logged, run_report
from selenium import webdriver
from selenium.webdriver.common.by import By

MARKUP = "</div></script><img src=x onerror=\"document.title='owned'\">&amp;"

# The browser is to open local files, and nothing else.
OFFLINE = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}


def open_browser():
    programs = Path(shutil.which("geckodriver")).parent
    options = webdriver.FirefoxOptions()
    options.binary_location = str(programs / "FirefoxApp" / "firefox")
    options.add_argument("--headless")
    for name, value in OFFLINE.items():
        options.set_preference(name, value)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SE_OFFLINE", "true")
        patch.setenv("SE_AVOID_STATS", "true")
        patch.setenv("no_proxy", "localhost,127.0.0.1")
        patch.setenv("LD_LIBRARY_PATH", str(programs.parent / "lib"))
        return webdriver.Firefox(options, webdriver.FirefoxService(str(programs / "geckodriver")))


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    def function(x, table):
        return x * len(table[MARKUP])

    function.__code__ = function.__code__.replace(co_name=MARKUP)
    folder = tmp_path_factory.mktemp("page")
    with logged(folder):
        compiled = torch.compile(function, backend="eager")
        for size, value in (2, "a"), (2, MARKUP), (3, "c"):
            compiled(torch.ones(size), {MARKUP: value})
    assert run_report(folder / "trace", "--html", folder / "page.html").returncode == 0
    with open_browser() as browser:
        browser.get((folder / "page.html").as_uri())
        yield browser


def shown(parent, selector):
    return [e.text for e in parent.find_elements(By.CSS_SELECTOR, selector) if e.is_displayed()]


def test_markup_shows_as_text_and_nothing_is_loaded(page):
    assert page.title.startswith("2 recompiles")
    assert page.find_elements(By.CSS_SELECTOR, "[src], [onerror]") == []
    assert page.execute_script("return performance.getEntriesByType('resource')") == []
    assert shown(page, ".card > summary b")[0].startswith(MARKUP)
    worst, second = shown(page, ".ranked > code")
    assert worst.startswith(f"table[{MARKUP!r}]: 'a' -> '</div></script>")
    assert second == "x: size[0] 2 -> 3"


def test_the_timeline_leads_to_a_searchable_tree(page):
    bars = page.find_elements(By.CSS_SELECTOR, ".bar")
    assert [bar.get_attribute("class") for bar in bars] == ["bar first", "bar again", "bar again"]
    assert bars[0].rect["x"] < bars[1].rect["x"] < bars[2].rect["x"]
    bars[2].click()
    tree = page.find_element(By.CSS_SELECTOR, ".compile[open] .tree")
    tree.find_element(By.TAG_NAME, "summary").click()

    search, only_differences = tree.find_elements(By.TAG_NAME, "input")
    only_differences.click()
    assert len(shown(tree, ".nodes > div")) == 2
    assert "size[0] 2 -> 3" in shown(tree, "mark")
    only_differences.click()
    search.send_keys("GRAD_mode")
    assert shown(tree, ".nodes > div") == ["grad_mode · is True"]
