"""The sockets, and what is said on them."""
