import pytest
import typer

from optaxon.cli.main import build_app
from optaxon.drivers.protocol import Unusable
from optaxon.drivers.replay import Replay
from support.command import ask, refusal
from support.spectrum_files import TABLE, saved

BOTH_WAYS = ",1,2,3\n1,5,6,7\n2,8,6,9\n3,1,1,1\n"


@pytest.mark.parametrize(
    "name", ["inspect", "train", "evaluate", "predict", "signal", "split", "transfer", "trace", "oxygen"]
)
def test_every_command_that_reads_files_takes_the_options(name):
    command = typer.main.get_command(build_app([name])).commands[name]
    assert {"--layout", "--label-column", "--subject-column"} <= {flag for each in command.params for flag in each.opts}


def test_a_missing_label_lists_the_columns_and_names_the_option(tmp_path):
    path = saved(tmp_path, TABLE.replace("label", "meat"))
    assert "subject, meat, separation_mm). Name the one that holds it with --label-column" in refusal("split", path)


def test_the_layout_chooses(tmp_path):
    path = saved(tmp_path, BOTH_WAYS)
    assert ask("inspect", path, "--layout", "columns")["values"] == [5, 8, 1]
    with pytest.raises(Unusable, match="layout=rows"):
        Replay(str(path), {}).open()
    replay = Replay(str(path), {"layout": "rows", "rate_hz": "0"})
    replay.open()
    assert replay.read().counts.tolist() == [5, 6, 7]
