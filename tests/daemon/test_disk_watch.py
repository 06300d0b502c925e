"""A disk that hangs."""

import threading

from optaxon.daemon.folder import Folder
from optaxon.daemon.store.disk_thread import DiskThread
from optaxon.daemon.store.disk_watch import DiskWatch


def test_a_disk_that_hangs_is_reported_until_it_answers(tmp_path):
    disk_thread, answers = DiskThread(1), threading.Event()
    watch = DiskWatch(Folder(tmp_path), disk_thread, least_free_mb=0)
    disk_thread.submit(answers.wait)
    for now_s in range(100):
        watch.tick(now_s)
    problems = watch.problems
    answers.set()
    disk_thread.submit(lambda: None).result()
    watch.tick(100)
    disk_thread.close()
    assert len(problems) == 1
    assert "answering" in problems[0]
    assert (watch.problems, watch.free_bytes > 0) == ([], True)
