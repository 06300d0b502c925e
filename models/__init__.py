"""Models and the statistics round them.

`frozen`, `scoring` and `model_file` are what the daemon needs, with their parts: `preprocessing` (`views` and
`savitzky_golay`), `resampling`, the heads `sum_head` and `fuzzy_network`, and `validation_figures`. `cohort` chooses a
study's rows, `signal` is the optical taxonomic signal, `settings_summary` compares settings without labels, `training`
makes models, and `assessment` says how good they are. Long work reports its `progress`.
"""
