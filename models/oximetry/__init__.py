"""Oxygen saturation, water and fat from calibrated spectra. NumPy only, since the daemon runs it."""
