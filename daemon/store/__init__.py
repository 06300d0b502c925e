"""What the station keeps on disk, and the one thread that writes it."""
