"""`optaxon watch` on a real pseudo-terminal, and what it draws."""

import io
import math
import os
import pty
import re
import signal
import subprocess
from dataclasses import replace

import numpy as np
from rich.console import Console

from optaxon.core.quality import PixelFlag
from optaxon.display.terminal import TerminalView
from support.command import OPTAXON
from support.page_messages import spectrum, status
from support.station import Station


def test_the_live_view_draws_the_spectrum_and_blanks_when_the_daemon_pauses():
    ours, theirs = pty.openpty()
    terminal = os.environ | {"TERM": "xterm", "COLUMNS": "100", "LINES": "30", "PYTHONIOENCODING": "utf-8"}

    def read_until(text):
        seen = b""
        while text.encode() not in seen:
            seen += os.read(ours, 65536)
        return seen.decode(errors="replace")

    with Station("sim:", "--name", "[bold]ward") as station:
        process = subprocess.Popen([OPTAXON, "watch", "--station", station.path], stdout=theirs, env=terminal)
        try:
            screen = read_until("Live QC") + read_until("research use only")
            for part in ("[bold]ward", "SIMULATED", "█", "=", "No verdict (dark_missing"):
                assert part in screen
            station.process.send_signal(signal.SIGSTOP)
            read_until("No word from the daemon")
            station.process.send_signal(signal.SIGCONT)
            read_until("Live QC")
        finally:
            process.kill()
            process.wait()
            os.close(ours)
            os.close(theirs)


def test_one_flagged_pixel_has_its_mark_and_leaves_the_curve_alone():
    counts, flags = np.full(3648, 32768, np.float32), np.zeros(3648, np.uint8)
    flags[:400], flags[1000], flags[2000] = PixelFlag.LOW_SIGNAL, PixelFlag.DEAD, PixelFlag.HOT
    counts[-1], flags[-1] = 65535, PixelFlag.SATURATED
    view, console = TerminalView(), Console(width=80, file=io.StringIO())
    for each in (status(), spectrum(counts, flags)):
        view.take(replace(each, expires_s=math.inf))
    console.print(view.render(80, 24))
    assert re.search(r" █{72}\n +\.{8}=+x=+h=+S\n +600 ", console.file.getvalue())
    assert not re.search(" █\n", console.file.getvalue())
