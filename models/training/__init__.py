"""Making a frozen model from a study.

`train` is the entry. A `training_set` goes to a method (`auto`, `taxonomic` or `flnd`), whose `fit` is completed by
`freeze` with the `outliers` rule and the `features`. `folds` keeps subjects whole, `calibration` turns evidence into
probabilities, `validation` scores the method beside the `baselines`, `parallel` spreads the work over the cores, and
`estimators` offers the methods to scikit-learn.
"""
