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


def field(tab, label):
    return tab.locator(f"div:has(> div > p > label:text('{label}')) input:visible")


def socket_to(url, **options):
    return connect(f"ws{url[4:]}", subprotocols=[f"viser-v{viser.__version__}"], max_size=None, **options)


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
