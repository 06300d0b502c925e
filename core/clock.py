"""The clock by which ages are judged."""

import time

_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)  # on Linux it goes on during a suspend


def steady_s() -> float:
    """Seconds that no setting of the date can move. Every process on one machine reads the same."""
    return time.clock_gettime(_CLOCK)
