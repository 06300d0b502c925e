"""One guest under QEMU, with no network, and the commands that are typed into it."""

import json
import secrets
import socket
import subprocess
import threading
import time

from support.command import wait_for

from .disk import BLOCK_BYTES, Disk
from .usb import UsbSocket

PATIENCE_S = 1200  # emulation is slow, and a busy machine is no fault
_RESEED_NOW = 0x5207  # RNDRESEEDCRNG
_KERNEL_OPTIONS = (
    "console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests no_timer_check tsc=reliable norandmaps"
)


class PowerCut(Exception):
    """The guest went before it answered."""


class Refused(AssertionError):
    """A command in the guest failed."""


class Machine:
    def __init__(self, base, *disk_paths):
        self.disks, self.usb = [Disk(path) for path in disk_paths], UsbSocket()
        self._base, self._folder = base, disk_paths[0].parent
        self._qemu = None

    def boot(self, date_without_battery=None):
        """With a date, the kernel finds no hardware clock and starts from that date, as a Raspberry Pi does."""
        if date_without_battery:
            self._start("initcall_blacklist=cmos_init", "-rtc", f"base={date_without_battery}")
        else:
            self._start("")
        self._add_usb_socket()
        assert self._answers.readline(), f"The guest did not boot.\n{(self._folder / 'console.log').read_text()}"

    def save(self):
        """Keep the guest's memory, and its first disk as it is now. Then cut the power."""
        self._monitor("device_del", id="usb")
        self._monitor("stop")
        self._monitor("migrate-set-parameters", **{"max-bandwidth": 10**10})
        self._monitor("migrate", uri=f"exec:cat > {self._folder / 'memory'}")
        wait_for(lambda: self._monitor("query-migrate")["status"] == "completed", "the memory", PATIENCE_S)
        self.power_off()  # QEMU flushed the disks as it stopped
        self.disks[0].ignores_flushes = True

    def resume(self):
        """Go on from `save`, which is much quicker than a boot."""
        self._start("", "-incoming", f"exec:cat {self._folder / 'memory'}")
        wait_for(lambda: self._monitor("query-status")["status"] != "inmigrate", "the memory", PATIENCE_S)
        self._monitor("cont")
        self._add_usb_socket()
        # Or each resumed guest would draw the same random numbers, and give its measurements the same ids.
        reseed = f'open F, ">/dev/urandom"; syswrite F, "{secrets.token_hex()}"; ioctl F, {_RESEED_NOW}, 0 or die'
        self.shell(f"date --set @{time.time()}; perl -e '{reseed}'")

    def _start(self, kernel_options, *more_options):
        parts = [self.usb, *self.disks]
        self._sockets, theirs = zip(*(socket.socketpair() for _ in range(2 + len(parts))), strict=True)
        agent, monitor, usb, *disks = descriptors = [each.fileno() for each in theirs]
        # With -icount, the guest's clock runs by the work done, so a busy host trips none of the station's time limits.
        options = f"""
            -icount shift=0 -rtc clock=vm
            -nodefaults -display none -no-reboot -nic none -accel tcg -smp 1 -m 768 -cpu Nehalem
            -chardev socket,id=agent,fd={agent} -device virtio-serial -device virtserialport,chardev=agent
            -chardev socket,id=monitor,fd={monitor} -mon monitor,mode=control
            -chardev socket,id=usb,fd={usb} -device qemu-xhci
            -global virtio-blk-device.logical_block_size={BLOCK_BYTES}
            -global virtio-blk-device.physical_block_size={BLOCK_BYTES}
        """.split()
        for disk in disks:
            options += ["-blockdev", f"nbd,node-name=disk{disk},server.type=fd,server.str={disk}"]
            options += ["-device", f"virtio-blk-pci,drive=disk{disk},write-cache=on"]
        options += ["-kernel", self._base / "kernel", "-initrd", self._base / "initrd", *more_options]
        options += ["-append", f"{_KERNEL_OPTIONS} {kernel_options}", "-serial", f"file:{self._folder / 'console.log'}"]
        self._qemu = subprocess.Popen(["qemu-system-x86_64", *options], pass_fds=descriptors, stdin=subprocess.DEVNULL)
        for each in theirs:
            each.close()
        self._servers = [
            threading.Thread(target=part.serve, args=[connection], daemon=True)
            for part, connection in zip(parts, self._sockets[2:], strict=True)
        ]
        for server in self._servers:
            server.start()
        for each in self._sockets[:2]:
            each.settimeout(PATIENCE_S)
        self._answers, self._reports = (each.makefile("rb") for each in self._sockets[:2])
        self._monitor("qmp_capabilities")

    def _add_usb_socket(self):
        """It is no part of a saved guest, since its state is on the host."""
        self._monitor("device_add", driver="usb-redir", id="usb", chardev="usb")

    def _monitor(self, command, **arguments):
        self._sockets[1].sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        while "return" not in (report := json.loads(self._reports.readline())):
            assert "error" not in report, report
        return report["return"]

    def cut_power(self):
        """From any thread. Call `power_off` afterwards."""
        self._qemu.kill()

    def power_off(self, is_kept=lambda: False):
        """With no warning to the guest. On the last disk, each unflushed block is lost unless `is_kept()`."""
        if self._qemu is None:
            return
        self.cut_power()
        self._qemu.wait()
        self._qemu = None
        for server in self._servers:
            server.join()
        for each in (self._answers, self._reports, *self._sockets):
            each.close()
        self.disks[-1].lose_power(is_kept)
        self.disks[0].lose_power()

    def _ask(self, **request):
        try:
            self._sockets[0].sendall(json.dumps(request).encode() + b"\n")
            line = self._answers.readline()
        except ConnectionError:
            raise PowerCut from None
        if not line.endswith(b"\n"):
            raise PowerCut
        answer = json.loads(line)
        if answer["status"]:
            raise Refused(f"{request} exited with {answer['status']}\n{answer['out']}{answer['error']}")
        return answer["out"]

    def shell(self, script, user="root"):
        """The output of a script that must succeed, in a new login."""
        return self._ask(script=script, user=user).strip()

    def optaxon(self, *arguments):
        """The output of the operator's command. Python stays loaded between these, which saves most of their time."""
        return self._ask(arguments=list(map(str, arguments)))

    def ask(self, *arguments):
        return json.loads(self.optaxon(*arguments, "--json"))

    def wait_for_status(self, condition, what):
        deadline_s = time.monotonic() + PATIENCE_S
        while True:
            try:
                if condition(status := self.ask("ctl", "status")):
                    return status
            except Refused as refusal:
                status = refusal
            assert time.monotonic() < deadline_s, f"Waited for {what}, and got {status}\n{self.log()}"
            time.sleep(2)  # each question slows the guest

    def wait_for_frames(self):
        return self.wait_for_status(
            lambda now: now["state"] == "streaming" and now["quality"] and not now["job"], "frames"
        )

    def log(self):
        return self.shell("journalctl --boot --no-pager --lines 60 --unit 'optaxon*'")
