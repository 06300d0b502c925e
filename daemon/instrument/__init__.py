"""The driver's process, and what keeps it running."""
