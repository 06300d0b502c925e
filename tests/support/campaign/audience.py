"""Everything that the station publishes and the bedside page shows, kept until it has been checked."""

import http.client
import json
import threading
from collections import deque
from contextlib import closing, suppress
from dataclasses import dataclass

from optaxon.core.clock import steady_s
from optaxon.daemon.client import Client

_LOOK_PERIOD_S = 0.1


@dataclass(frozen=True)
class Heard:
    message: object
    counts_hash: int | None  # of a spectrum


@dataclass(frozen=True)
class Seen:
    tile: dict
    asked_s: float
    answered_s: float


def messages(heard, topic):
    return [each.message for each in heard if each.message.topic == topic]


class Audience:
    def __init__(self, station, display_port, token_file):
        self._station, self._port, self._token_file = station, display_port, token_file
        self.heard, self.seen = deque(), deque()
        self.latest = {}  # by topic
        self.tile = None
        self._leaving = threading.Event()
        self._threads = [threading.Thread(target=work, daemon=True) for work in (self._listen, self._look)]
        for thread in self._threads:
            thread.start()

    def _listen(self):
        with Client(self._station) as client, client.subscribe() as subscription:
            while not self._leaving.is_set():
                if received := subscription.receive(0.1):
                    counts = received.arrays.get("counts")
                    self.heard.append(Heard(received.message, None if counts is None else hash(counts.tobytes())))
                    self.latest[received.message.topic] = received.message

    def _look(self):
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=30)) as page:
            while not self._leaving.wait(_LOOK_PERIOD_S):
                asked_s = steady_s()
                with suppress(OSError, http.client.HTTPException):
                    token = self._token_file.read_text().strip()
                    page.request("GET", "/api/tiles", headers={"authorization": f"Bearer {token}"})
                    self.tile = Seen(json.loads(page.getresponse().read())[0], asked_s, steady_s())
                    self.seen.append(self.tile)
                    continue
                page.close()

    def leave(self):
        self._leaving.set()
        for thread in self._threads:
            thread.join()
