"""Checks of the signal. Each blames only what the light can prove."""
