"""Two kinds of tab for a page on this machine: a real one in Chromium, and a bare socket that draws nothing."""

import shutil
from contextlib import contextmanager, suppress
from threading import Thread
from time import monotonic, sleep

import msgspec
import viser
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",
]
_NO_WARNING = """document.adoptedStyleSheets = [new CSSStyleSheet()];
document.adoptedStyleSheets[0].replaceSync("#webgl-software-rendering { display: none }");"""
_CAMERA = {
    "type": "ViewerCameraMessage", "wxyz": (1, 0, 0, 0), "position": (3, 3, 3), "fov": 0.6, "near": 0.05, "far": 1000,
    "image_height": 600, "image_width": 800, "look_at": (0, 0, 0), "up_direction": (0, 0, 1),
}  # fmt: skip
_CLIPPED = """() => [...document.querySelectorAll("td, th, p, h1, h2")]
  .filter((each) => each.getBoundingClientRect().right > innerWidth || each.scrollWidth > each.clientWidth + 5)
  .map((each) => each.textContent)"""


@contextmanager
def browser_tab(width=1100, height=700):
    """A Playwright page that can reach no other host."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser:
        tab = browser.new_page(viewport={"width": width, "height": height})
        tab.set_default_timeout(60_000)
        # It draws in software, and viser's warning of that would cover some buttons.
        tab.add_init_script(_NO_WARNING)
        yield tab


def shows(tab, selector, text):
    """Waits until it does."""
    tab.locator(selector, has_text=text).first.wait_for()


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def assert_fits(tab):
    """No text of a report is clipped, from a phone to a wide screen."""
    for width in 390, 800, 1250, 1920:
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate(_CLIPPED) == [], width


def look_at(tab, page):
    """The point that the tab's camera orbits, once its viewport has connected."""
    number = int(tab.locator("[data-viewport]").get_attribute("data-viewport"))
    return page.server.get_clients()[number].camera.look_at


def socket_to(url, **options):
    return connect(f"ws{url[4:]}", subprotocols=[f"viser-v{viser.__version__}"], max_size=None, **options)


def document_socket(server):
    """The one that the panels use."""
    return connect(f"ws{server.url[4:]}/document")


@contextmanager
def bare_tab(url):
    """Takes all that the page sends. Gives a list of the messages' sizes."""
    sizes = []

    def read():
        with suppress(ConnectionClosed):
            for message in socket:
                sizes.append(len(message))

    with socket_to(url) as socket:
        socket.send(msgspec.msgpack.encode(_CAMERA))
        Thread(target=read, daemon=True).start()
        yield sizes


def wait_until(condition, limit=60):
    end = monotonic() + limit
    while not condition():
        assert monotonic() < end, "it never happened"
        sleep(0.02)
