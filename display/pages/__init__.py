"""The bedside and operator pages, and the process that serves them.

`server` runs `app`'s routes behind `guard`. `tile` decides what a bedside screen says, in `wording`'s words. The
operator's page is fed by `console`, and commands through `actions`. The browser's part is in static/.
"""
