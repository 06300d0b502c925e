"""The checks of `optaxon doctor`, which change nothing and need no daemon.

`examination` runs them on the `facts` of a station. They are in `access`, `hardware`, `stored` and `remote`.
"""
