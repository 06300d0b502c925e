"""Following the tissue under the probe, and recording runs of it."""
