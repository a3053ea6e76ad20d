import shutil
from dataclasses import replace

import pytest

import hydrobit as hb
from hydrobit.report import page


@pytest.fixture(scope="session")
def discovered():
    return hb.discover(hb.example(), library="superflex", effort="quick", workers=1)


@pytest.fixture(scope="session")
def hostile():
    return '</script><img src=x onerror="console.error(1)">{{ 7*7 }}\\'


@pytest.fixture(scope="session")
def html(discovered, hostile):
    record = replace(discovered.record, name=hostile, warnings=(hostile,))
    return page(replace(discovered, record=record))


@pytest.fixture(scope="session")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    api = pytest.importorskip("playwright.sync_api")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", *quiet])


@pytest.fixture
def visit(browser, tmp_path):
    """Open HTML with the network off. Whatever it logs or fetches fails the test."""
    trouble, tabs = [], []

    def open_page(html, width=1100, **device):
        path = tmp_path / "report.html"
        path.write_text(html, "utf-8")
        tab = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **device)
        tabs.append(tab)
        tab.on("console", lambda message: trouble.append(message.text))
        tab.on("pageerror", trouble.append)
        tab.on("request", lambda sent: sent.url == path.as_uri() or trouble.append(sent.url))
        tab.goto(path.as_uri())
        tab.wait_for_selector("body[data-drawn]", timeout=120_000)
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert not trouble
