"""The fault campaign: the installed daemon and display, harmed at random and held to the safe defaults.

`running` starts lanes side by side. A `lane` is one `clinic`: a simulated `probe` on a serial line, the two `services`,
a small `disk`, and an `audience` that hears all that is published. Its `operator` measures, calibrates and takes
runs and visits while `faults` strike. `checks`, `run_checks` and `visit_checks` compare what was said and stored with
the truth. `sabotage` shows that each can fail.
"""
