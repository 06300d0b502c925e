"""Moving a model to another instrument, from samples that were measured on both.

`pairing` finds the samples, `methods` fits the candidate maps, `agreement` judges one, and `move` chooses or refuses.
"""
