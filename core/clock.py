"""The clock by which ages are judged, and whether the date can tell an age from before the computer started."""

import time
from pathlib import Path

_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # on Linux it goes on during a suspend
BOOT_ID_FILE = Path("/proc/sys/kernel/random/boot_id")
HARDWARE_CLOCK_FILE = Path("/sys/class/rtc/rtc0/since_epoch")
NETWORK_TIME_FILE = Path("/run/systemd/timesync/synchronized")
CLOCK_SLACK_S = 60.0


def steady_s() -> float:
    """Seconds that no setting of the date can move. Every process on one machine reads the same."""
    return time.clock_gettime(_CLOCK)


def computer_boot_id() -> str | None:
    """New each time that the computer starts, as the steady clock does. None where it cannot be read."""
    try:
        return BOOT_ID_FILE.read_text().strip()
    except OSError:
        return None


def is_date_certain() -> bool:
    """The network has set the date, or a hardware clock agrees with it.

    With neither, Linux starts from the last date that it saved, as if the computer had never been off. A hardware clock
    with no battery starts from long before that date, and so disagrees.
    """
    try:
        return NETWORK_TIME_FILE.exists() or abs(int(HARDWARE_CLOCK_FILE.read_text()) - time.time()) < CLOCK_SLACK_S
    except (OSError, ValueError):
        return False
