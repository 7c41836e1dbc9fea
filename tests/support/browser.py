"""A real browser for the tests: Debian's Chromium, driven by Playwright."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from support import program


@contextmanager
def chromium():
    executable = program("chromium")
    with sync_playwright() as playwright:
        # Chromium refuses to start its sandbox as root. Everyone else keeps it.
        launched = playwright.chromium.launch(
            executable_path=executable, chromium_sandbox=os.geteuid() != 0
        )
        try:
            yield launched
        finally:
            launched.close()


@pytest.fixture
def browser(home):
    """One for each test: it runs in that test's home, and holds the thread's event loop."""
    with chromium() as launched:
        yield launched
