"""Finding the rate that an Ocean unit is at: it keeps a changed one until it loses power."""

from collections.abc import Callable
from typing import Annotated

from pydantic import Field

from ..protocol import InstrumentFault, Unavailable
from .port import Port

POWER_UP_BAUD = 9600
_USUAL_FAST_BAUD = 115200
LONGEST_FRAME_BYTES = 8000

BaudOption = Annotated[int, Field(ge=2400, le=12_000_000)]


def reach_baud(port: Port, wanted: int, answers: Callable[[], bool], switch: Callable[[int], None]) -> None:
    for baud in dict.fromkeys((wanted, POWER_UP_BAUD, _USUAL_FAST_BAUD)):
        port.baud = baud
        port.drain(1 + port.transfer_s(LONGEST_FRAME_BYTES))  # it may be in mid-frame for an earlier process
        if answers():
            break
    else:
        raise Unavailable(
            "absent",
            f"The spectrometer on {port.path} is absent or mute. Switch it off and on, in case another program left "
            "it at another baud or in a long exposure. Then check its power, cable and protocol.",
        )
    if baud != wanted:
        switch(wanted)
        if not answers():
            raise InstrumentFault(f"The unit does not answer at {wanted} baud. Choose a lower baud in the device URI.")
