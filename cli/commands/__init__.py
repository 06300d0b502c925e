"""One file for each command: parse, call, print. `cli/main.py` lists them."""
