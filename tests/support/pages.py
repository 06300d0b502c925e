"""The installed display process, and Debian's Chromium to look at it."""

import contextlib
import http.client
import json
import os
import shutil
import subprocess
from functools import partial
from urllib.parse import urlsplit

import pytest

from support.command import OPTAXON

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


class Display:
    """Use as a context manager."""

    def __init__(self, *args, env=None):
        command = [OPTAXON, "display", "--port", "0", "--json", *map(str, args)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=env)
        line = self.process.stdout.readline()
        assert line, self.process.communicate()[1]
        self.urls = json.loads(line)
        self.bedside_url, self.operator_url = self.urls["bedside_url"], self.urls["operator_url"]
        self.port = urlsplit(self.bedside_url).port
        self.token = (self.operator_url or "").partition("#token=")[2]
        self.bedside_token = self.bedside_url.partition("#token=")[2]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        errors = self.process.communicate()[1]
        assert "Traceback" not in errors, errors

    def request(self, path, body=None, **headers):
        """The status, headers and body of the reply. A header that is None is left out."""
        token = self.bedside_token if path == "/api/tiles" else self.token
        own = {"authorization": f"Bearer {token}", "origin": f"http://127.0.0.1:{self.port}"}
        sent = {name: value for name, value in (own | headers).items() if value is not None}
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            connection.request("GET" if body is None else "POST", path, body and json.dumps(body), sent)
            reply = connection.getresponse()
            return reply.status, reply.headers, reply.read().decode()

    def get(self, path):
        status, _, body = self.request(path)
        assert status == 200, body
        return json.loads(body)

    def tile(self):
        return self.get("/api/tiles")[0]


def make_certificate(folder):
    """With its key, for 127.0.0.1."""
    pem = folder / "display.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=optaxon -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", pem, "-out", pem], check=True, capture_output=True)
    return pem


@contextlib.contextmanager
def chromium(profile=None):
    """A browser or, with a profile's folder, the one context of a browser that remembers."""
    from playwright.sync_api import expect, sync_playwright

    path = shutil.which("chromium")
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("the browser tests need Chromium on PATH: apt install chromium")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        launch = (
            partial(playwright.chromium.launch_persistent_context, profile) if profile else playwright.chromium.launch
        )
        with launch(executable_path=path, args=_QUIET) as browser:
            yield browser
