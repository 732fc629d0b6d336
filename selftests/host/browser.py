# SPDX-License-Identifier: GPL-2.0
"""Headless Chromium, driven through its DevTools protocol over two pipes."""

import base64
import json
import os
import subprocess
import tempfile

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
         "--disable-background-networking", "--disable-component-update",
         "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--remote-debugging-pipe"]
COMPLAINTS = {"Log.entryAdded", "Runtime.consoleAPICalled",
              "Runtime.exceptionThrown", "Page.javascriptDialogOpening"}
KEY_CODES = {"Tab": 9, "Enter": 13, "End": 35, "ArrowRight": 39}


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        flags = FLAGS + [f"--user-data-dir={self.profile.name}"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # Chromium reads descriptor 3 and writes to 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "-", *flags],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.unread = b""
        self.events = []
        self.last_id = 0
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Log", "Network", "Page", "Runtime":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        """Chromium exits when its pipe closes."""
        self.process.communicate()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            if not more:
                raise EOFError("Chromium has exited, or is not installed")
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        if message.get("method") == "Page.javascriptDialogOpening":
            raise RuntimeError(f"the page opened a dialog: {message}")
        return message

    def call(self, method, **params):
        self.last_id += 1
        request = dict(self.session, id=self.last_id, method=method, params=params)
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        self.process.stdin.flush()
        while (reply := self.receive()).get("id") != self.last_id:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def open(self, path, width=1220):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=900,
                  deviceScaleFactor=1, mobile=False)
        self.events = []
        self.call("Page.navigate", url=path.resolve().as_uri())
        while not self.happened({"Page.loadEventFired"}):
            self.receive()

    def happened(self, methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def complaints(self):
        return self.happened(COMPLAINTS)

    def requests(self):
        return [params["request"]["url"]
                for params in self.happened({"Network.requestWillBeSent"})]

    def evaluate(self, expression):
        reply = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in reply:
            raise RuntimeError(f"{expression}: {reply['result']}")
        return reply["result"].get("value")

    def each(self, selector, expression="e.textContent"):
        """The value of expression for each element e that selector finds."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(e => {expression})")

    def act_on(self, selector, text, action):
        self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                      f".find(e => e.textContent.trim() === {json.dumps(text)}).{action}()")

    def click(self, selector, text):
        self.act_on(selector, text, "click")

    def focus(self, selector, text=""):
        self.act_on(selector, text, "focus")

    def press(self, key):
        """As a keyboard would, to whatever has the focus."""
        for kind in "keyDown", "keyUp":
            self.call("Input.dispatchKeyEvent", type=kind, key=key,
                      windowsVirtualKeyCode=KEY_CODES[key], text="\r" if key == "Enter" else "")

    def print(self):
        """The text that a printer would put on its paper, in the page's order."""
        pdf = base64.b64decode(self.call("Page.printToPDF")["data"])
        return subprocess.run(["pdftotext", "-raw", "-", "-"], input=pdf, check=True,
                              stdout=subprocess.PIPE).stdout.decode()

    def screenshot(self, path):
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        reply = self.call("Page.captureScreenshot", captureBeyondViewport=True,
                          clip=dict(size, scale=1))
        path.write_bytes(base64.b64decode(reply["data"]))
