"""The optical taxonomic signal.

`statistics` and `fraction_product` measure each pixel, `runs` finds contiguous significant ones, and `permutation`
tests them. `analysis` applies these to a study, `comparison` to its settings, and `findings` holds what they found.
`choice` measures how much a region or a setting gains merely by having been chosen.

Throughout, `marks` is a boolean for each spectrum that is true for the second of the two classes compared. A labelling
is one such row, true or shuffled. s is a statistic divided by its critical value, so a pixel is significant where s >
1, and the signal of a region is the sum of ln s over its pixels.
"""
