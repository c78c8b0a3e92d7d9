"""Firefox and WebKitGTK as the system has them, over WebDriver. Playwright drives only its own builds of those."""

import json
import os
import re
import subprocess
from contextlib import closing, contextmanager

import httpx
import websocket

from tests.servers import free_port

WIDTH, HEIGHT = 1280, 720
ARROW_RIGHT = "\ue014"


class Driver:
    def click(self, x, y):
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self.perform({"type": "pointer", "id": "mouse", "actions": [{"type": "pointerMove", "x": x, "y": y}, *presses]})

    def press(self, key):
        presses = [{"type": kind, "value": key} for kind in ("keyDown", "keyUp")]
        self.perform({"type": "key", "id": "keyboard", "actions": presses})


class Firefox(Driver):
    """It speaks WebDriver BiDi itself, and so needs no geckodriver."""

    def __init__(self, connection):
        self.connection = connection
        self.call("session.new", capabilities={})
        self.page = {"context": self.call("browsingContext.create", type="tab")["context"]}
        self.call("browsingContext.setViewport", **self.page, viewport={"width": WIDTH, "height": HEIGHT})

    def call(self, method, **params):
        self.connection.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.connection.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", **self.page, url=url, wait="complete")

    def evaluate(self, expression):
        text = f"JSON.stringify(({expression}) ?? null)"
        reply = self.call("script.evaluate", expression=text, target=self.page, awaitPromise=False)
        return json.loads(reply["result"]["value"])

    def perform(self, actions):
        self.call("input.performActions", **self.page, actions=[actions])


class WebKit(Driver):
    def __init__(self, client):
        self.client, self.session = client, "/session"
        self.session += "/" + self.call("", capabilities={})["sessionId"]
        self.call("/window/rect", width=WIDTH, height=HEIGHT + 40)  # with its toolbar

    def call(self, path, **body):
        reply = self.client.post(self.session + path, json=body)
        assert reply.is_success, reply.text
        return reply.json()["value"]

    def goto(self, url):
        self.call("/url", url=url)

    def evaluate(self, expression):
        return self.call("/execute/sync", script=f"return {expression}", args=[])

    def perform(self, actions):
        self.call("/actions", actions=[actions])


@contextmanager
def running(*command, env=None):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


@contextmanager
def firefox(program, profile):
    with running(program, "--headless", "--profile", profile, "--remote-debugging-port", "0") as output:
        address = next(found[0] for line in output if (found := re.search(r"ws://\S+", line)))
        options = {"suppress_origin": True, "http_no_proxy": ["*"], "timeout": 60}
        with closing(websocket.create_connection(f"{address}/session", **options)) as connection:
            yield Firefox(connection)


@contextmanager
def webkit(program, xvfb):
    port, patient = free_port(), httpx.HTTPTransport(retries=8)  # until the driver listens
    with running(xvfb, "-displayfd", "1", "-screen", "0", "1400x900x24") as output:
        display = next(line.strip() for line in output if line.strip().isdigit())
        with (
            running(program, f"--port={port}", env=os.environ | {"DISPLAY": f":{display}"}),
            httpx.Client(base_url=f"http://127.0.0.1:{port}", transport=patient, timeout=60) as client,
        ):
            driver = WebKit(client)
            yield driver
            client.delete(driver.session)
