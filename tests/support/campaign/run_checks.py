"""Runs and the tissue's values, held against the truth. Each check yields what it finds wrong."""

from contextlib import suppress

from optaxon.core.errors import UserError
from optaxon.formats.recording.reader import Recording
from optaxon.formats.recording.runs import run_marks
from optaxon.formats.recording.table import read_records
from optaxon.study.run_export import trace_run

from .audience import messages
from .clinic import MOST_STAMP_DELAY_S, PAGE_FOLLOWS_S


class RunChecks:
    def __init__(self, clinic):
        self._clinic, self._truth, self._tally = clinic, clinic.truth, clinic.tally

    def checks(self, heard, seen, may_cost):
        for status in messages(heard, "status"):
            for report in filter(None, (status.run, status.last_run)):
                if told := self._truth.runs.get(report.id):
                    told.frames = max(told.frames, report.frames)
        stored, damage = self._read_back({each.run for each in messages(heard, "tissue")}, may_cost)
        return {
            "run_kept": self._kept(stored, damage, may_cost),
            "tissue_right": self._right(heard, stored),
            "tissue_fresh": self._fresh(heard, seen),
            "tissue_blind": self._blind(heard, seen, stored),
        }

    def _read_back(self, lately_heard, may_cost):
        """By id, each run's subject, marks, count of frames and, if it was lately heard, its frames' values by time."""
        stored, damage = {}, []
        for path in self._clinic.folder.path.glob("measurements*.sqlite"):
            try:
                with Recording(path, damage.append) as recording:
                    for record in read_records(recording, "run"):
                        with recording.tolerating(record.stored.name):
                            is_traced = record.id in lately_heard or "measurements" in may_cost
                            frames = trace_run(recording, record) if is_traced else ()
                            stored[record.id] = {
                                "values": {frame.time_s: frame for frame in frames},
                                "subject": record.subject,
                                "marks": [mark.model_dump() for mark in run_marks(recording, record)],
                                "frames": len(recording.checked_stamps(record.stored)),
                            }
            except UserError as error:
                damage.append(str(error))
        return stored, damage

    def _kept(self, stored, damage, may_cost):
        """Every mark and frame that the station called safe. Harm to the file may cost them, but only aloud."""
        for run_id, told in list(self._truth.runs.items()):
            found = stored.get(run_id)
            if told.is_lost or (
                found and found["frames"] >= told.frames and all(mark in found["marks"] for mark in told.marks)
            ):
                continue
            told.is_lost = True
            if "measurements" in may_cost and (damage or "silently" in may_cost):
                self._tally["runs destroyed by harm to their file"] += 1
            else:
                kept = found and (found["frames"], len(found["marks"]))
                yield f"run {run_id} had {told.frames} frames and {len(told.marks)} marks, and has {kept} {damage[:1]}"

    def _right(self, heard, stored):
        """A run's frames are all of one subject, so values that they alone give again owe nothing to another."""
        for message in messages(heard, "tissue"):
            if not (message.run and message.tissue):
                continue
            subject, found = self._truth.runs[message.run].subject, stored.get(message.run)
            if message.subject != subject or (found and found["subject"] != subject):
                yield f"a value of {subject} was given as another's"
            if frame := found and found["values"].get(message.time_s):
                self._tally["tissue values worked out again"] += 1
                if frame.tissue != message.tissue:
                    yield f"frame {message.frame} gave {message.tissue}, and its run gives {frame.tissue}"
        for status in messages(heard, "status"):
            if status.tissue and status.tissue.subject not in (None, status.subject):
                yield f"the status of {status.subject} held a value of {status.tissue.subject}"

    def _fresh(self, heard, seen):
        exposed_s = self._clinic.probe.detector.exposed_s
        by_frame = {
            (each.message.boot_id, each.message.frame): exposed_s[each.counts_hash]
            for each in heard
            if each.counts_hash in exposed_s
        }
        for message in filter(_has_values, messages(heard, "tissue")):
            with suppress(KeyError):
                late_s = message.acquired_steady_s - by_frame[message.boot_id, message.frame]
                self._tally["tissue values dated"] += 1
                if late_s > MOST_STAMP_DELAY_S:
                    yield f"the values of frame {message.frame} were dated {late_s:.1f} s after its exposure"
        for status in messages(heard, "status"):
            if _has_values(status.tissue):
                age_s = status.acquired_steady_s - status.tissue.acquired_steady_s
                if age_s > status.tissue.valid_for_s or status.state != "streaming":
                    yield f"a status that was {status.state} held values {age_s:.1f} s old"
        for each in filter(_shows_values, seen):
            self._tally["looks at the tissue's values"] += 1
            if self._truth.was_without_frames(each):
                yield "the page showed the tissue's values though no frames were coming"

    def _blind(self, heard, seen, stored):
        blind_at = self._truth.was_blind
        held = [(each, each) for each in messages(heard, "tissue")]
        held += [(each, each.tissue) for each in messages(heard, "status")]
        for message, tissue in held:
            if blind_at(message.acquired_steady_s, message.acquired_steady_s + message.valid_for_s):
                self._tally["blind tissue messages"] += 1
                if _has_values(tissue):
                    yield f"a {message.topic} message gave blind values away"
        for each in filter(_shows_values, seen):
            if blind_at(each.asked_s - PAGE_FOLLOWS_S, each.answered_s):
                yield "the page gave blind values away"
        spells = self._truth.blind_spells
        for run_id, told in self._truth.runs.items():
            is_hidden = self._truth.blind and told.began_s > spells[-1][0]
            if is_hidden and run_id in stored and any(map(_has_values, stored[run_id]["values"].values())):
                yield f"run {run_id} gave blind values away when it was read back"


def _has_values(reading):
    return bool(reading and (reading.tissue or reading.saturation or reading.pulse))


def _shows_values(seen):
    figures = (seen.tile["tissue"] or {}).get("figures", ())
    return any(figure["number"] for figure in figures)
