"""What an analysis, a survey or a daily check has to say, for the terminal and as one self-contained page.

A `summary` is words and tables, made by `signal_summary`, `model_summary`, `check_summary` and `settings_table`.
A classifier's tables come from `figure_tables` and `detail_tables`.
`reports` adds the `charts` (of spectra, statistics, verdicts, settings and checks), the `provenance` and the `terms`,
and `page` writes them all as HTML.
"""
