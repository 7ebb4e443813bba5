"""Chromium, on a page in a file."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"


@contextmanager
def opened(path):
    """The page may ask for nothing else, and may raise no error or dialog."""
    address, trouble = path.as_uri(), []
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-quic"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page = browser.new_page()
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.on("request", lambda asked: asked.url.startswith(address) or trouble.append(asked.url))
        page.goto(address)
        yield page
    assert not trouble
