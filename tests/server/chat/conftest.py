import shutil
import socket
from contextlib import ExitStack, closing
from functools import partial
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from onhand.assistant.workbench import Workbench
from onhand.server.app import create_app
from onhand.server.chat import ChatApp
from onhand.server.served import Served
from tests.support.serving import serving

TOOLS = '''
from onhand import tool

@tool(confirm=True)
def unlock_door(door: str) -> str:
    """Unlock a door."""
    return "unlocked"

@tool
def echo(text: str) -> str:
    """Repeat a text."""
    return text
'''


@pytest.fixture(scope="module")
def browser(request):
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        (pytest.fail if request.config.getoption("--everything") else pytest.skip)("Chromium is not on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=path, args=["--disable-background-networking", "--disable-gpu"]
        )


@pytest.fixture
def start(tmp_path):
    """Starts the app on a model, and gives a client that has the token."""

    def start(model, own_tools=True, fallback=""):
        (tmp_path / "mine.py").write_text(TOOLS)
        workbench = stack.enter_context(closing(Workbench([tmp_path / "mine.py"] * own_tools)))
        chat = ChatApp(model, workbench, "sesame", fallback)
        client = stack.enter_context(serving(create_app(Served(model), chat=chat)))
        stack.callback(chat.close)
        client.headers["Authorization"] = "Bearer sesame"
        return client

    with ExitStack() as stack:
        yield start


@pytest.fixture
def open_tab(browser):
    """Opens an address in one more tab. No test may leave a script error, or a request to another host."""
    contexts = [browser.new_context()]
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def open_tab(address, in_another_browser=False):
        origin = urljoin(address, "/")
        context = contexts[0]
        if in_another_browser:
            with_token = {"origin": origin.rstrip("/"), "localStorage": [{"name": "token", "value": "sesame"}]}
            context = browser.new_context(storage_state={"origins": [with_token]})
            contexts.append(context)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.route(lambda url: not url.startswith(origin), refuse)
        page.goto(address)
        expect(page.locator("#open-models")).not_to_be_empty()
        return page

    yield open_tab
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def open_elsewhere(open_tab):
    """Opens an address in another browser, which the first one's tabs hear nothing from."""
    return partial(open_tab, in_another_browser=True)


@pytest.fixture
def dead_address():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        yield f"http://127.0.0.1:{silent.getsockname()[1]}"


@pytest.fixture
def visit(start, open_tab):
    """Starts the app on a model, and follows its link."""

    def visit(model, **options):
        client = start(model, **options)
        return open_tab(urljoin(str(client.base_url), "/#token=sesame"))

    return visit
