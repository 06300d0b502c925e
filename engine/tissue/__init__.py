"""What the light says of the tissue itself, with no model: its blood, oxygen and pulse."""
