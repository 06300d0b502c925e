"""What Ocean spectrometers share over USB and RS-232.

A `unit` speaks one wire protocol, and a `session` makes a driver of it. `models` holds the facts about each detector,
`slots` reads the older units' calibration, `obp` frames the Ocean Binary Protocol and `obp_unit` speaks it.
`advice` words each failure for the user.
"""
