"""Correcting, voiding and labelling measurements. What was first entered stays on record."""

from collections.abc import Sequence
from contextlib import closing

from ..formats.recording.reader import Recording
from ..formats.recording.writer import Amendment, RecordingWriter


def amend(recording: Recording, amendments: Sequence[Amendment]) -> None:
    """All or none. It ends the reading, which would lock a restored backup against its own writer."""
    recording.close()
    with closing(RecordingWriter(recording.path)) as writer:
        writer.amend(amendments)
