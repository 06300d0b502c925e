"""The demo: a real daemon and display on the simulator, and a script that is their client."""
