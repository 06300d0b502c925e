"""The checks of `optaxon doctor`, which change nothing and need no daemon.

`examination` runs them all on a `case`, and each gives `finding`s: `access`, `hardware`, `stored` and `remote`.
"""
