"""Headless Chromium, on the demo at a module's own `address`."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=90_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser, address):
    """Once it has parsed its first example."""
    with browser.new_page(viewport={"width": 1280, "height": 800}) as page:
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(address)
        expect(page.locator("#parses .mr-form").first).to_be_visible()
        expect(page.locator("#parses .mr-working")).to_have_count(0)
        yield page


def pick(page, label, option):
    """From this dropdown's own list, since another's may still be fading out."""
    dropdown = page.get_by_role("combobox", name=label, exact=True).first
    dropdown.click()
    options = page.locator(f"#{dropdown.get_attribute('aria-controls')}")
    options.get_by_role("option", name=option, exact=True).click()
    # Until it has gone, it covers the controls below it.
    expect(options).to_be_hidden()


def ask(page, question, task=None):
    if task:
        pick(page, "Task", task)
    page.get_by_label("Question", exact=True).fill(question)
    page.get_by_role("button", name="Parse", exact=True).click()
    return page.locator("#parses")
