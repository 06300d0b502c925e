"""Recording runs on a station, and hearing what it publishes meanwhile."""

from optaxon.daemon import commands
from support.command import wait_for

SHORT_BASELINE = """
[quality]
exposure_ladder_ms = [25, 50]
baseline_s = 0.15
"""
SIMULATOR = "sim:?seed=1&pixels=288&shutter=true&speed=4"


def begin_run(station, subject="S1", **fields):
    """Gives its id."""
    return station.client.run(commands.StartRun(subject=subject, **fields)).result["id"]


def mark(station, text):
    return station.client.run(commands.AddMark(text=text)).result


def wait_for_values(station, condition=lambda changes: True):
    """The status's next reading that has changes of concentration."""

    def has_them(status):
        return status.tissue and status.tissue.tissue and condition(status.tissue.tissue)

    return station.wait_for_status(has_them, "the tissue's values").tissue


def wait_until_subscribed(subscription):
    wait_for(lambda: subscription.receive(0.1), "a first message")


def heard(subscription):
    """All that has arrived, up to the first message that follows a run."""
    messages = []
    while not (any(each.run for each in messages) and messages[-1].run is None):
        messages.append(wait_for(lambda: subscription.receive(0.1), "a message").message)
    return messages
