"""The names in a station's folder that both the daemon and the readers of studies go by."""

RECORDING_NAME = "measurements.sqlite"
DAMAGED_RECORDINGS = "*.damaged-*.sqlite"  # as `sealed.set_aside` renames them
