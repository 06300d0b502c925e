"""A script that reads the bridge's two streams as a recorder would, and prints a JSON line for all that it gets."""

import json
import socket
import time

assert [name for _, name in socket.if_nameindex()] == ["lo"], "LSL multicasts, so it may run only in a namespace"

import pylsl  # noqa: E402

from optaxon.core.clock import steady_s  # noqa: E402

inlets = {kind: pylsl.StreamInlet(pylsl.resolve_byprop("type", kind)[0]) for kind in ("NIRS", "Markers")}
for kind, inlet in inlets.items():
    inlet.open_stream()
    inlet.time_correction()
    print(json.dumps({"kind": f"{kind} info", "sample": inlet.info().as_xml()}), flush=True)
offset_s = min(-pylsl.local_clock() + steady_s() for _ in range(20))
while True:
    time.sleep(0.01)
    for kind, inlet in inlets.items():
        for sample, stamp_s in zip(*inlet.pull_chunk(), strict=True):
            print(json.dumps({"kind": kind, "sample": sample, "steady_s": stamp_s + offset_s}), flush=True)
