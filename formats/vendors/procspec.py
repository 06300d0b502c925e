"""SpectraSuite's ProcSpec: a ZIP of Java objects written as XML by XStream."""

import re
from collections.abc import Mapping
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import UserError
from ...core.study import Study
from ..read_options import ReadOptions
from ..source import Source, SpectrumFile
from ..stack import stack, with_facts
from ..tables.axis import in_rising_order
from .exposure import exposure_text

_MEMBER = re.compile(r"(?:.*/)?ps_[^/]*\.xml", re.IGNORECASE)
_MAX_XML_BYTES = 64 << 20
# Text fields hold the computer's own encoding and raw bytes from the instrument. Only tags and numbers are needed.
_NOT_PLAIN = re.compile(rb"[^\t\n\r -~]|&#\w+;")
_STEP = re.compile(r"([^\[]+)(?:\[([1-9]\d{0,5})\])?")
_UNITS = {"Transmission": "percent transmission", "Reflection": "percent reflection", "Absorbance": "absorbance"}


def read(source: Source, options: ReadOptions) -> SpectrumFile:
    name = source.name
    parts = (xml for member, xml in source.members.items() if _MEMBER.fullmatch(member))
    try:
        return SpectrumFile("ProcSpec", stack((_read_spectrum(xml, name) for xml in parts), name))
    except (ElementTree.ParseError, LookupError, ValueError):
        raise UserError(f"{name} is a damaged or unfamiliar ProcSpec file. Save it as tab-delimited text.") from None


def _read_spectrum(xml: bytes, name: str) -> Study:
    if len(xml) > _MAX_XML_BYTES:
        raise ValueError
    xml = _NOT_PLAIN.sub(b"", xml)
    if b"<!DOCTYPE" in xml:  # its entities could expand without limit
        raise ValueError
    root = ElementTree.fromstring(xml)
    parents = {child: parent for parent in root.iter() for child in parent}
    last_step = root.findall("certificates/*[processedPixels]")[-1]  # each step of processing leaves a certificate
    axis = _numbers(_field(last_step, "processedWavelengths", parents))
    values = _numbers(_field(last_step, "processedPixels", parents))
    if len(axis) != len(values):
        raise ValueError
    axis, spectra = in_rising_order(
        axis, values[None], lambda point, message: UserError(f"{name}, pixel {point + 1}: {message}"), any_order=True
    )
    units = _units(_field(last_step, "yUnits", parents)) if last_step.find("yUnits") is not None else ""
    return with_facts(
        Study(axis, spectra, name=name),
        integration_ms=exposure_text(float(root.findtext("sourceSpectra//integrationTime", "0")) / 1000),
        units=units,
        # A percentage is 100 times a reflectance, and counts may still hold the dark: neither is such a quantity.
        quantity=units if units == "absorbance" else "",
    )


def _field(owner: Element, tag: str, parents: Mapping[Element, Element]) -> Element:
    """XStream writes an object once, and after that a path to it, such as `../../certificate[2]/pixels`."""
    element = owner.findall(tag)[0]
    for step in filter(None, element.get("reference", "").split("/")):
        if step == "..":
            element = parents[element]
        elif named := _STEP.fullmatch(step):
            element = [child for child in element if child.tag == named[1]][int(named[2] or 1) - 1]
        else:
            raise ValueError
    return element


def _numbers(element: Element) -> FloatArray:
    numbers = np.array([float(child.text or "") for child in element])
    return np.where(np.isfinite(numbers), numbers, np.nan)


def _units(descriptor: Element) -> str:
    kind = descriptor.get("class", "").rpartition(".")[2]
    is_derivative = descriptor.findtext("derivativeOrder", "0") != "0"
    return "" if is_derivative else next((units for word, units in _UNITS.items() if kind.startswith(word)), "")
