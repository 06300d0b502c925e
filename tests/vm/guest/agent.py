"""Runs the host's commands. Each request is a line of JSON on a virtual serial port, and so is its answer."""

import json
import subprocess
import sys
from pathlib import Path

OPERATOR = ["runuser", "-u", sys.argv[1], "--", "/opt/optaxon/bin/python", "-P", Path(__file__).with_name("typist.py")]


def main():
    (path,) = Path("/dev").glob("vport*")
    typist = None
    with path.open("r+b", buffering=0) as port, open(port.fileno(), closefd=False) as requests:
        answers = open(port.fileno(), "w", closefd=False)  # noqa: SIM115
        print("ready", file=answers, flush=True)
        for line in requests:
            request = json.loads(line)
            if "script" in request:
                command = ["runuser", "-u", request["user"], "--", "sh", "-ec", request["script"]]
                done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
                answer = json.dumps({"status": done.returncode, "out": done.stdout, "error": done.stderr})
            else:
                if typist is None or typist.poll() is not None:
                    typist = subprocess.Popen(OPERATOR, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
                print(json.dumps(request["arguments"]), file=typist.stdin, flush=True)
                answer = typist.stdout.readline().strip()
            print(answer, file=answers, flush=True)


main()
