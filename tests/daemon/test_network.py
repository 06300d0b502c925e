"""TCP on loopback: only enrolled keys get in, and no subscriber can hold up another."""

import json
import os
import stat
from contextlib import ExitStack

import pytest
import zmq

from optaxon.core.clock import steady_s
from optaxon.core.errors import UserError
from optaxon.daemon import commands
from optaxon.daemon.client import Client, Unreachable
from support.command import ask, optaxon, refusal, wait_for
from support.processes import free_ports
from support.station import Station


@pytest.fixture(scope="module")
def station():
    config = "[network]\npublish_port = {}\ncontrol_port = {}\n".format(*free_ports(2))
    with Station("sim:?pixels=288", "--listen", "127.0.0.1", "--integration-ms", 10, config=config) as running:
        yield running


def enrol(station, folder, name, *options):
    optaxon("keys", "enrol", name, *options, "--station", station.path, cwd=folder)
    return folder / f"{name}.ticket"


def test_two_commands_enrol_a_machine_and_secrets_stay_private(station, tmp_path):
    ticket, there = enrol(station, tmp_path, "desk", "--control"), os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    optaxon("keys", "install", ticket, env=there)
    assert ask("ctl", "set", "--connect", "desk", "--fiber-um", 400, env=there)["fiber_um"] == 400
    secrets = (ticket, tmp_path / "optaxon/tickets/desk.ticket", station.path / "keys/station.key")
    assert {stat.S_IMODE(path.stat().st_mode) for path in secrets} == {0o600}
    assert "already" in refusal("keys", "enrol", "desk", "--station", station.path, cwd=tmp_path)
    assert "letters" in refusal("keys", "revoke", "../station", "--station", station.path)
    assert "keys install" in refusal("ctl", "status", "--connect", "other", env=there)
    assert ("desk", "control") in [(key["name"], key["role"]) for key in station.ask("keys", "list")]


def test_a_display_key_watches_and_pings_and_does_nothing_else(station, tmp_path):
    with Client(connect=str(enrol(station, tmp_path, "bed"))) as client, client.subscribe("status") as statuses:
        received = next(statuses.fresh())
        assert received.acquired_s <= received.message.acquired_steady_s <= steady_s()
        for request in (commands.GetStatus(), commands.GetRecords(), commands.Set(boot_id=client.boot_id, fiber_um=50)):
            with pytest.raises(UserError, match="--control"):
                client.request(request)


def test_a_plain_client_and_an_unenrolled_key_get_nothing(station, tmp_path):
    path = enrol(station, tmp_path, "witness")
    ticket = json.loads(path.read_text())
    with zmq.Context() as context, ExitStack() as stack:
        context.linger, poller = 0, zmq.Poller()
        for curve in (False, True):
            for kind, port in ((zmq.SUB, ticket["publish_port"]), (zmq.DEALER, ticket["control_port"])):
                stranger = stack.enter_context(context.socket(kind))
                if curve:
                    stranger.curve_publickey, stranger.curve_secretkey = zmq.curve_keypair()
                    stranger.curve_serverkey = ticket["station_key"].encode()
                if kind == zmq.SUB:
                    stranger.subscribe("")
                else:
                    stranger.sndtimeo = 0
                stranger.connect(f"tcp://127.0.0.1:{port}")
                if kind == zmq.DEALER and stranger.poll(0, zmq.POLLOUT):
                    stranger.send(b'{"command": "ping"}')
                poller.register(stranger, zmq.POLLIN)
        with Client(connect=str(path)) as client, client.subscribe("result") as results:
            assert all(results.receive(10) for _ in range(100))
        assert poller.poll(0) == []


def test_a_revoked_key_is_cut_off_live_and_the_others_go_on(station, tmp_path):
    doomed, spared = enrol(station, tmp_path, "doomed", "--control"), enrol(station, tmp_path, "spared")
    with ExitStack() as stack:
        clients = [stack.enter_context(Client(connect=str(path))) for path in (doomed, spared)]
        cut, kept = (stack.enter_context(client.subscribe("result")) for client in clients)
        assert cut.receive(10)
        assert kept.receive(10)
        optaxon("keys", "revoke", "doomed", "--station", station.path)
        wait_for(lambda: "key revoked" in station.log.read_text(), "the daemon to notice")
        with pytest.raises(UserError, match="revoked"):
            clients[0].status()
        revoked_frame = station.status().frames
        wait_for(
            lambda: any((each := kept.receive(1)) and each.message.frame > revoked_frame + 100 for _ in range(50)),
            "more",
        )
        assert all(received.message.frame < revoked_frame for received in iter(lambda: cut.receive(0), None))
    with Client(connect=str(doomed)) as client, pytest.raises(Unreachable):
        client.ping(timeout_s=0.5)


def test_50_subscribers_miss_nothing_and_a_stalled_one_knows_its_backlog_is_old(station, tmp_path):
    with Client(connect=str(enrol(station, tmp_path, "ward"))) as client, ExitStack() as stack:
        stalled = stack.enter_context(client.subscribe())
        assert stalled.receive(10)
        subscribers = [stack.enter_context(client.subscribe("result")) for _ in range(50)]
        sequences = [[each.receive(10).message.sequence for each in subscribers] for _ in range(200)]
        assert {last - first for first, last in zip(sequences[0], sequences[-1], strict=True)} == {199}
        backlog = stalled.receive(1)
        wait_for(lambda: backlog.stale, "its validity to pass")
        assert next(stalled.fresh()).message.acquired_steady_s > backlog.message.acquired_steady_s + 0.4
