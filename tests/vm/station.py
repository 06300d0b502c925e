"""The station's configuration in the guest, and what its operator does."""

import json
import shlex

import numpy as np

# Slow frames and no waits, for a computer that is tens of times slower than a Raspberry Pi.
CONFIG = """
[instrument]
integration_ms = 400
[quality]
exposure_ladder_ms = [400]
reference_s = 1
lamp_warmup_s = 0
[probe]
separation_mm = 25
fiber_um = 600
[network]
listen = "127.0.0.1"
"""
BRIGHTNESS = 0.08  # which suits that exposure
# Reflectance, by nm. Blood lets no green or blue light through.
TISSUE = {585: 0, 600: 0.05, 700: 0.4, 760: 0.4, 800: 0.5, 900: 0.4, 975: 0.08, 1050: 0.25}


def configure(device):
    """A script that writes the configuration."""
    return f"echo {shlex.quote(f'device = {json.dumps(device)}{CONFIG}')} > /etc/optaxon/optaxon.toml"


def plug(machine, device):
    device.firmware.detector.brightness = BRIGHTNESS
    machine.usb.device = device


def take_reference(machine):
    machine.usb.device.firmware.detector.transmission = 1.0
    return machine.ask("ctl", "reference")


def place_on_tissue(machine):
    firmware = machine.usb.device.firmware
    firmware.detector.transmission = np.interp(firmware.wavelengths_nm(), list(TISSUE), list(TISSUE.values()))


def measure(machine, subject):
    place_on_tissue(machine)
    return machine.ask("measure", "--subject", subject, "--frames", 4)
