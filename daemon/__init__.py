"""The running station: its loop, instrument process, stored files, sockets, and the client that talks to it."""
