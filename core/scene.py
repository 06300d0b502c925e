"""Where the simulated probe is and what is wrong with it. Clients set it; the simulator renders it."""

from typing import Literal

from pydantic import Field

from .value import Value

Target = Literal["tissue", "cap", "tile", "air", "phantom"]
TissueClass = Literal["control", "disease"]
Fault = Literal[
    "motion", "room_light", "tube_light", "daylight", "partial_contact", "lamp_drift", "cracked_fiber", "frozen"
]


class Scene(Value):
    target: Target = "tissue"
    subject: int = Field(1, ge=0, lt=2**31)  # picks the simulated person
    tissue_class: TissueClass = "control"
    placement: int = Field(0, ge=0, lt=2**31)  # a new number lifts the probe and sets it down again
    separation_mm: float = Field(20.0, ge=5, le=60)
    fiber_um: float = Field(1000.0, ge=50, le=3000)
    faults: tuple[Fault, ...] = ()
    lamp_age_h: float = Field(0.0, ge=0, le=10_000)
    wavelength_shift_nm: float = Field(0.0, ge=-10, le=10)
    cuff: bool = False  # stops the flow of blood to the tissue
    coupling: float = Field(1.0, ge=0, le=2)  # times the lamp light through tissue or phantom; a change is a slip
