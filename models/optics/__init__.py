"""The physics of light in tissue, for the engine and the simulator alike."""
