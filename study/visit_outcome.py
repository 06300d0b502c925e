"""A visit's verdict as any of its records tells it."""

from typing import Any

from ..core.reasons import ADVICE
from ..core.record import MeasurementRecord
from ..core.text import verdict_sentence


def visit_outcome_fields(record: MeasurementRecord) -> dict[str, Any]:
    return {
        "label": record.visit_verdict or None,
        "probability": record.visit_probability,
        "withheld": list(record.visit_withheld),
        "advice": [ADVICE.get(reason, "") for reason in record.visit_withheld],
    }


def visit_outcome_text(record: MeasurementRecord) -> str:
    sentence = verdict_sentence(**visit_outcome_fields(record))
    return f"{sentence} [simulated]" if record.origin == "simulated" else sentence
