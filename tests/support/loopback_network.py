"""A network namespace with nothing but loopback, for programs that multicast."""

import subprocess
from contextlib import ExitStack

import pytest

_HOLD = ["unshare", "--map-root-user", "--net", "sh", "-c", "ip link set lo up && ip -brief link && echo && exec cat"]


class LoopbackNetwork(ExitStack):
    """Skips the test where none can be made. Its programs have no privilege, and share this machine's files."""

    def __enter__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        try:
            holder = self.enter_context(subprocess.Popen(_HOLD, **pipes))
        except FileNotFoundError:
            pytest.skip("LSL multicasts, and there is no `unshare` to make it a network namespace")
        devices = [line.split()[0] for line in iter(lambda: holder.stdout.readline().strip(), "")]
        if devices != ["lo"]:
            cause = devices or holder.stderr.read()
            self.close()
            pytest.skip(f"LSL multicasts, and no network namespace with only loopback can be made: {cause}")
        self._enter = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
        self._enter += ["setpriv", "--bounding-set=-all"]
        return self

    def start(self, *command, **options):
        process = self.enter_context(subprocess.Popen([*self._enter, *map(str, command)], text=True, **options))
        self.callback(process.kill)
        return process

    def run(self, *command, **options):
        return subprocess.run([*self._enter, *map(str, command)], capture_output=True, text=True, timeout=60, **options)

    def addresses(self, process):
        """Of each of its TCP and UDP sockets, without the port. One that is tied to a device ends in, say, %lo."""
        lines = self.run("ss", "--tcp", "--udp", "--all", "--numeric", "--processes").stdout.splitlines()
        return [line.split()[4].rpartition(":")[0] for line in lines if f"pid={process.pid}," in line]
