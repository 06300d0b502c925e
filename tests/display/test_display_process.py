"""`optaxon display` as a process and a server, with no browser."""

import json
import os
import socket
import ssl
import subprocess
import urllib.error
import urllib.request

import pytest

from optaxon.daemon.commands import Set
from optaxon.daemon.folder import bedside_token_file
from support.command import OPTAXON, refusal, wait_for
from support.pages import Display, make_certificate
from support.processes import paused
from support.station import Station

LIVE, COMMAND = "/api/operator/0/live", "/api/operator/0/command"


@pytest.fixture(scope="module")
def station():
    with Station("sim:?pixels=288") as started:
        yield started


@pytest.fixture(scope="module")
def display(station):
    with Display("--station", station.path, "--operator") as started:
        wait_for(lambda: started.tile()["valid_for_s"], "a live tile")
        yield started


@pytest.fixture
def order(station):
    return {"command": "set", "fiber_um": 123, "boot_id": station.status().boot_id}


@pytest.mark.parametrize("path", ["/", "/operator", "/static/tile.js", "/api/tiles", LIVE])
def test_every_path_checks_the_host_and_the_origin(display, path):
    for host in ("elsewhere.invalid", f"localhost.elsewhere.invalid:{display.port}", ""):
        assert display.request(path, host=host, origin=None)[0] == 421
    assert display.request(path, origin="http://elsewhere.invalid")[0] == 403
    status, headers, _ = display.request(path, host="localhost:9000", origin=None)  # as through a tunnel
    assert (status, headers["cache-control"]) == (200, "no-store")
    assert headers["content-security-policy"].startswith("default-src 'none'")


def test_a_command_needs_the_token_the_origin_and_the_boot_id(station, display, order):
    for authorization in (None, "Bearer ", "Bearer guessed", "Bearer é", f"Bearer {display.bedside_token}"):
        assert display.request(COMMAND, order, authorization=authorization)[0] == 401
        for path in (LIVE, "/api/operator/0/records"):
            assert display.request(path, authorization=authorization)[0] == 401
    for origin in (None, "null", "http://127.0.0.1:1"):
        assert display.request(COMMAND, order, origin=origin)[0] == 403
    assert "another run" in display.request(COMMAND, order | {"boot_id": ""})[2]
    assert station.status().probe.fiber_um != 123
    status, _, job = display.request(COMMAND, order)
    assert (status, json.loads(job)["result"]) == (200, {})
    station.wait_for_status(lambda status: status.probe.fiber_um == 123 and not status.job, "the new fiber")


def test_the_bedside_data_needs_its_own_token(display):
    for authorization in (None, "Bearer null", f"Bearer {display.token}"):
        status, headers, body = display.request("/api/tiles", authorization=authorization)
        assert (status, json.loads(body).keys(), headers["set-cookie"]) == (401, {"error"}, None)


def test_the_bedside_token_stays_out_of_a_log_and_doctor_finds_it_exposed(display, station):
    token_file = bedside_token_file()
    command = [OPTAXON, "display", "--port", "0", "--station", "/nonexistent"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        log = "".join(process.stdout.readline() for _ in range(4))
        process.terminate()
    assert token_file.read_text().strip() == display.bedside_token
    assert (str(token_file) in log, display.bedside_token in log) == (True, False)
    token_file.chmod(0o644)
    findings = json.loads(station.attempt("doctor", "--json").stdout)["findings"]
    token_file.chmod(0o600)
    assert ["not private" in each["message"] for each in findings if each["check"] == "display"] == [True]


def test_bad_requests_are_refused_in_words(display, order):
    for path, body, words in [
        (COMMAND, {"command": "blind", "blind": False, "reason": "curious", "boot_id": order["boot_id"]}, "'blind'"),
        (COMMAND, order | {"fiber_um": "wide"}, "The fiber should be a valid number"),
        (COMMAND, order | {"subject": "x" * 70_000}, "at most 65536 bytes"),
        ("/api/operator/7/live", None, "no such station"),
        (LIVE + "?trace=other", None, "That value should be 'counts'"),
    ]:
        status, _, reply = display.request(path, body)
        assert status == 400
        assert words in json.loads(reply)["error"]


def test_a_backlog_in_a_paused_display_is_not_served(station, display):
    station.client.run(Set(subject="before"))
    wait_for(lambda: display.tile()["subject"] == "before", "the first subject")
    with paused(display.process.pid):
        start_s = station.first("status").message.acquired_steady_s  # which now waits in the display's socket
        station.client.run(Set(subject="after"))
        station.first("status", lambda status: status.acquired_steady_s > start_s + 2)
    assert wait_for(lambda: display.tile()["subject"], "a live tile") == "after"


def test_as_a_service_it_starts_alone_keeps_its_token_private_and_stops_at_once(tmp_path):
    token_file, address = tmp_path / "token", f"optaxon-test-{os.getpid()}"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind("\0" + address)
        systemd.settimeout(30)
        env = os.environ | {"NOTIFY_SOCKET": "@" + address}
        with Display("--station", "/nonexistent/bed-9", "--operator", "--token-file", token_file, env=env) as display:
            assert [systemd.recv(100) for _ in range(3)] == [b"READY=1", b"WATCHDOG=1", b"WATCHDOG=1"]
            assert token_file.stat().st_mode & 0o777 == 0o600
            display.token = token_file.read_text().strip()
            assert (tmp_path / "bedside-token").stat().st_mode & 0o777 == 0o600
            display.bedside_token = (tmp_path / "bedside-token").read_text().strip()
            assert "token" not in str(display.urls)
            assert (display.tile()["station"], display.tile()["notice"]["kind"]) == ("bed-9", "offline")
            wait_for(lambda: "No daemon is running" in display.get(LIVE)["trouble"], "the cause")
            assert "nonexistent" not in str(display.tile())
            with socket.create_connection(("127.0.0.1", display.port)) as stalled:
                head = (
                    f"POST {COMMAND} HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nContent-Length: 9\r\n"
                )
                stalled.sendall(f"{head}Authorization: Bearer {display.token}\r\n\r\n{{".encode())
                display.tile()
                display.process.terminate()
                assert display.process.wait(20) == 0
            wait_for(lambda: systemd.recv(100) == b"STOPPING=1", "its last word")


def test_mistakes_get_a_plain_message(display, tmp_path):
    open_file = tmp_path / "open"
    open_file.write_text("a" * 30)
    open_file.chmod(0o644)
    for arguments, words in [
        (("--port", display.port), f"Port {display.port} is in use"),
        (("--port", 0, "--listen", "127.0.0.1"), "only over HTTPS"),
        (("--port", 0, "--listen", "127.0.0.1", "--certificate", open_file), "not a readable PEM file"),
        (("--port", 0, "--token-file", open_file), "Every user can open"),
    ]:
        assert words in refusal("display", "--station", "/nonexistent", *arguments)


def test_it_will_not_print_a_token_into_the_journal(tmp_path):
    journal = tmp_path / "journal"
    with journal.open("w") as stream:
        env = os.environ | {"JOURNAL_STREAM": f"{journal.stat().st_dev}:{journal.stat().st_ino}"}
        command = [OPTAXON, "display", "--operator", "--port", "0", "--station", "/nonexistent"]
        assert subprocess.run(command, stdout=stream, stderr=stream, env=env, timeout=60).returncode == 1
    assert "Add --token-file" in journal.read_text()


def test_for_a_tablet_even_the_bedside_data_needs_https_and_the_token(station, tmp_path):
    pem = make_certificate(tmp_path)
    trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=pem))
    opener = urllib.request.build_opener(trusting, urllib.request.ProxyHandler({}))
    with Display("--station", station.path, "--listen", "127.0.0.1", "--certificate", pem) as display:
        root, _, token = display.bedside_url.partition("#token=")

        def status_of(path, **headers):
            try:
                reply = opener.open(urllib.request.Request(root + path, headers=headers), timeout=30)
            except urllib.error.HTTPError as error:
                reply = error
            with reply:
                return reply.status

        assert (status_of("api/tiles"), status_of("api/tiles", authorization=f"Bearer {token}")) == (401, 200)
        assert (status_of("operator"), status_of(LIVE[1:], authorization=f"Bearer {token}")) == (404, 401)
        with pytest.raises(ConnectionError):
            display.request("/api/tiles")
