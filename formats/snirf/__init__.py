"""Writing the tissue's values in the Shared Near Infrared Spectroscopy Format, version 1.1."""
