"""The parts of a running station, put together."""

from .channel import Channel, new_id
from .configuration import Configuration
from .folder import Folder
from .monitor.monitor import Monitor
from .store.amendment_watch import AmendmentWatch
from .store.disk_thread import DiskThread
from .store.recording_watch import RecordingWatch
from .store.saved_state import SavedState
from .subject import Subject


class Station:
    def __init__(self, configuration: Configuration, folder: Folder, flagged: set[str]) -> None:
        self.configuration, self.folder, self.boot_id = configuration, folder, new_id()
        self.disk_thread = DiskThread(int(configuration.recording.queue_mb * 1e6))
        self.recording_watch = RecordingWatch(folder, self.disk_thread)
        self.saved_state = SavedState(configuration, folder, self.disk_thread, self.recording_watch, flagged)
        self.amendments = AmendmentWatch(folder.recording)
        self.subject = Subject()
        self.channel = Channel(configuration, folder, self.disk_thread, self.saved_state, self.subject)
        self.monitor = Monitor(self.channel, self.saved_state)

    def change_subject(self, code: str | None) -> None:
        """Nothing of the last subject outlasts this: no verdict, background, baseline or running average."""
        self.subject.change(code)
        self.monitor.change_subject()
        self.channel.clear_average()

    def heed_amended_run(self, now_s: float) -> None:
        """The screens follow a corrected code, and lose a voided run: it may be another person's."""
        run = self.monitor.subjects_run
        if run is None or (record := self.amendments.amended.get(run.id)) is None:
            return
        if record.state != "voided":
            if record.subject != run.subject:
                self.subject.correct_code(record.subject)
                self.monitor.correct_code(record.subject)
        elif self.monitor.run:
            run.end("Its record was voided.", now_s, interrupted=True)
        else:
            self.subject.change(None)
            self.monitor.forget_run()

    def close(self) -> None:
        self.channel.end_stretch()
        self.amendments.close()
        self.recording_watch.close()
        self.disk_thread.close()
