"""Instruments that speak the real wire protocols, for the real seabreeze and pyserial to talk to.

A firmware (`legacy_usb`, `legacy_serial`, `obp`, `text`) turns commands into replies from a `detector`, and spoils them
on demand (`firmware`). It is plugged into the `usb_bus`, which any process reaches through `usb_backend`, or into a
`serial_cable`. All state stays in the test's process, so a unit outlives the daemon's instrument process, as a real one
does. They are written from the protocols' descriptions and share no code with the drivers.
`real_detectors` gives the pixels the habits of real units, and `played` shows frames that a test supplies.

Tests start from the `lab`, and then use a driver directly (`driving`) or through the daemon (`witness`).
"""
