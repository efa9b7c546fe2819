"""One way to drive Chromium and Firefox. Clicks and keys are the browsers' real input events.

Playwright cannot drive a stock Firefox, so that has Mozilla's own driver. Neither browser can look
up a name, and so neither reaches anything but the viewer's numeric address.
"""

import json
import shutil
import time
from contextlib import contextmanager

_PATIENCE = 30  # A test waits so many seconds for the page before it fails.
_OFFLINE_CHROMIUM = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_OFFLINE_FIREFOX = {
    "network.dns.disabled": True,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
}


class Tab:
    """A subclass gives `goto`, `evaluate`, `click_at` and `press_key`."""

    def each(self, selector, expression="e.textContent"):
        """Evaluate an expression for each element `e` that a selector finds."""
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.evaluate(f"[...{found}].map((e) => {expression})")

    def text(self, selector):
        return " ".join(self.each(selector))

    def wait_until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text("main")[:500]
            time.sleep(0.02)

    def settle(self):
        """Wait until the page shows what its address says."""
        self.wait_until(lambda: self.each('main[aria-busy="false"]', "true"))

    def visit(self, address):
        self.goto(address)
        self.settle()

    def load(self, address):
        """Open an address as a new page, which remembers nothing."""
        self.goto("about:blank")
        self.visit(address)

    def reload(self):
        self.load(self.evaluate("location.href"))

    def click(self, selector, text="", number=0, *, settle=True):
        """Click one of the elements that a selector finds and whose text contains `text`."""
        centre = self.evaluate(f"""(() => {{
            const element = [...document.querySelectorAll({json.dumps(selector)})]
              .filter((e) => e.textContent.includes({json.dumps(text)})).at({number});
            element.scrollIntoView({{ block: "nearest" }});
            const [box] = element.getClientRects();
            return [box.left + box.width / 2, box.top + box.height / 2].map(Math.round);
        }})()""")
        self.click_at(*centre)
        if settle:
            self.settle()

    def press(self, *keys):
        for key in keys:
            self.press_key(key)
            self.settle()

    def fill(self, selector, text):
        self.each(selector, "[e.focus(), e.select()]")
        self.press(*text)


class Chromium(Tab):
    def __init__(self, page):
        self.page, self.goto, self.evaluate = page, page.goto, page.evaluate
        self.click_at, self.press_key = page.mouse.click, page.keyboard.press


class Firefox(Tab):
    def __init__(self, marionette):
        self._marionette, self.goto = marionette, marionette.navigate

    def evaluate(self, expression):
        return self._marionette.execute_script(f"return {expression}", sandbox=None)

    def click_at(self, x, y):
        mouse = self._marionette.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
        mouse.pointer_move(x, y, duration=0).click().perform()

    def press_key(self, key):
        from marionette_driver.keys import Keys

        def code(name):
            return (
                name if len(name) == 1 else getattr(Keys, name.upper().replace("ARROW", "ARROW_"))
            )

        keyboard, codes = self._marionette.actions.sequence("key", "keys"), key.split("+")
        for name in codes:
            keyboard.key_down(code(name))
        for name in reversed(codes):
            keyboard.key_up(code(name))
        keyboard.perform()


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        program = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=_OFFLINE_CHROMIUM)
        yield Chromium(browser.new_page(viewport={"width": 1280, "height": 800}))


@contextmanager
def firefox(folder):
    """`folder` gets the browser's profile and log."""
    from marionette_driver.marionette import Marionette

    marionette = Marionette(
        app="fxdesktop",
        bin=shutil.which("firefox-esr") or shutil.which("firefox"),
        port=0,
        headless=True,
        prefs=_OFFLINE_FIREFOX,
        workspace=str(folder),
        gecko_log=str(folder / "firefox.log"),
    )
    try:
        marionette.start_session()
        marionette.set_window_rect(width=1280, height=800)
        yield Firefox(marionette)
    finally:
        marionette.cleanup()
