"""A client for the W3C WebDriver protocol, for the browser that .ci/install-browser provides."""

import contextlib
import http.client
import json
import os
import re
import signal
import subprocess
import time

ELEMENT = "element-6066-11e4-a52e-4f735466cecf"
KEYS = {
    "Enter": "\ue006",
    "Shift": "\ue008",
    "Ctrl": "\ue009",
    "Alt": "\ue00a",
    "Esc": "\ue00c",
    "PageUp": "\ue00e",
    "PageDown": "\ue00f",
    "Up": "\ue013",
    "Down": "\ue015",
    "Del": "\ue017",
}


def wait_for(find):
    deadline = time.monotonic() + 30
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def find_driver(programs):
    return next(programs.glob("*driver"), None)


def capabilities(programs, downloads):
    if find_driver(programs).name == "geckodriver":
        prefs = {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
        prefs["browser.download.alwaysOpenPanel"] = False
        binary = str(programs / "FirefoxApp/firefox")
        return {"moz:firefoxOptions": {"binary": binary, "args": ["-headless"], "prefs": prefs}}
    # The sandbox does not start as root, or in most containers.
    args = ["--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
    options = {"binary": str(programs / "chromium-headless-shell"), "args": args}
    return {"goog:chromeOptions": options}


@contextlib.contextmanager
def start_browser(programs, folder):
    log, downloads = folder / "driver.log", folder / "downloads"
    downloads.mkdir(exist_ok=True)
    command = [find_driver(programs), "--port=0"]
    environment = os.environ | {"HOME": str(folder)}
    with log.open("w") as out:
        driver = subprocess.Popen(command, stdout=out, stderr=out, env=environment, process_group=0)
    try:
        started = re.compile(r"(?:successfully on port |Listening on \S+:)(\d+)\D")
        wait_for(lambda: started.search(log.read_text()) or driver.poll() is not None)
        assert driver.poll() is None, log.read_text()
        browser = Browser(int(started.search(log.read_text())[1]), downloads)
        wanted = {"alwaysMatch": capabilities(programs, downloads)}
        browser.path += "/" + browser.send("", capabilities=wanted)["sessionId"]
        try:
            if find_driver(programs).name == "chromedriver":
                allow = {"behavior": "allow", "downloadPath": str(downloads)}
                browser.send("/goog/cdp/execute", cmd="Browser.setDownloadBehavior", params=allow)
            yield browser
        finally:
            browser.send("", method="DELETE")
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(driver.pid, signal.SIGKILL)
        driver.wait()


class Browser:
    def __init__(self, port, downloads):
        self.port, self.downloads, self.path = port, downloads, "/session"

    def send(self, command, method="POST", **body):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 120)) as link:
            text = json.dumps(body) if method == "POST" else None
            link.request(method, self.path + command, text, {"Content-Type": "application/json"})
            response = link.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def run(self, script, *args):
        return self.send("/execute/sync", script=script, args=args)

    def texts(self, selector):
        return self.run(
            "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
            selector,
        )

    def element(self, selector):
        return "/element/" + self.send("/element", using="css selector", value=selector)[ELEMENT]

    def click(self, selector):
        self.send(self.element(selector) + "/click")

    def press(self, *inputs):
        """Each is a key such as "Enter" or "Ctrl+z", or else text to type."""
        actions = []
        for one in inputs:
            chords = [one.split("+")] if one.split("+")[0] in KEYS else [[letter] for letter in one]
            for chord in chords:
                keys = [KEYS.get(key, key) for key in chord]
                actions += [{"type": "keyDown", "value": key} for key in keys]
                actions += [{"type": "keyUp", "value": key} for key in reversed(keys)]
        self.send("/actions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def drag(self, *points):
        """With one point, a click."""
        first, *rest = (
            {"type": "pointerMove", "x": round(x), "y": round(y), "duration": 0} for x, y in points
        )
        down, up = ({"type": kind, "button": 0} for kind in ["pointerDown", "pointerUp"])
        mouse = {"type": "pointer", "id": "mouse", "actions": [first, down, *rest, up]}
        self.send("/actions", actions=[mouse])

    def take_download(self, name):
        path = self.downloads / name
        wait_for(lambda: list(self.downloads.iterdir()) == [path] and path.stat().st_size)
        text = path.read_text()
        path.unlink()
        return text
