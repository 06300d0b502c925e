"""Every emulated instrument by name, plugged in and with its URI, for tests that run over all of them."""

from contextlib import closing, contextmanager
from dataclasses import dataclass

import usb.backend.libusb1

from . import legacy_serial, legacy_usb, obp, text
from .firmware import Firmware
from .serial_cable import SerialCable
from .usb_backend import EmulatedBackend
from .usb_bus import UsbBus

USB_UNITS = {
    "usb-flame-s": legacy_usb.flame_s,
    "usb-usb4000": legacy_usb.usb4000,
    "usb-sts": obp.Sts,
    "usb-qe-pro": obp.QePro,
}
SERIAL_UNITS = {
    "serial-sts": (obp.Sts, "protocol=obp"),
    "serial-qe-pro": (obp.QePro, "protocol=obp"),
    "serial-usb2000plus": (legacy_serial.usb2000_plus, "protocol=ocean"),
    "serial-usb4000": (legacy_serial.usb4000, "protocol=ocean"),
    "text-streaming": (text.StreamingBoard, text.URI_OPTIONS),
    "text-commands": (text.CommandBoard, f"{text.URI_OPTIONS}&model=microspec&lamp_command=LAMP {{on}}"),
}
UNITS = [*USB_UNITS, *SERIAL_UNITS]


@dataclass
class UsbRig:
    firmware: Firmware
    bus: UsbBus
    uri = "usb:?"

    def plug(self):
        self.socket = self.bus.plug(self.firmware)
        return self

    def unplug(self):
        self.bus.unplug(self.socket)


@dataclass
class SerialRig:
    firmware: Firmware
    cable: SerialCable
    uri: str
    plugged = 0

    def plug(self):
        """Under a new device name each time."""
        self.cable.plug(f"ttyUSB{self.plugged}")
        self.plugged += 1
        return self

    def unplug(self):
        self.cable.unplug()


class Lab:
    """A rig has `firmware`, `plug()`, `unplug()` and a `uri` to which `&option=value` may be added."""

    def __init__(self, dev):
        self.bus, self.dev = UsbBus(), dev
        self._cables = []

    def rig(self, name, firmware=None, **cable_options):
        """Not yet plugged in."""
        if name in USB_UNITS:
            return UsbRig(firmware or USB_UNITS[name](), self.bus)
        make, options = SERIAL_UNITS[name]
        cable = SerialCable(firmware or make(), self.dev, **cable_options)
        self._cables.append(cable)
        return SerialRig(cable.firmware, cable, f"serial:{self.dev}/ttyUSB0?{options}")

    def close(self):
        for cable in self._cables:
            cable.unplug()
        self.bus.close()


@contextmanager
def lab_of_this_process(folder, monkeypatch):
    """This process's pyusb sees only the lab's bus."""
    with closing(Lab(folder / "dev")) as lab, closing(EmulatedBackend(lab.bus.path)) as backend:
        monkeypatch.setattr(usb.backend.libusb1, "get_backend", lambda: backend)
        monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        yield lab
