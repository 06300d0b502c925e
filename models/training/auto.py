"""The default method: a stacked ensemble of ridge classifiers, weighted by their out-of-fold evidence."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ..frozen import Region
from ..preprocessing import Preprocessing
from ..sum_head import Kernel, SumHead
from .auto_members import Member, all_members
from .auto_regions import describe_region, informative_regions
from .auto_stack import Blend, Stack
from .calibration import calibration_slope
from .fit import FittedMethod, LinearMap
from .folds import splits
from .training_set import TrainingSet

# Each view and each kernel slows every live frame, so it is kept only if it has this share of the weight.
_MOST_VIEWS = 2
_LEAST_SHARE = 0.1
_MEMBERS_NAMED = 5


def fit_auto(data: TrainingSet, preprocessing: Preprocessing | None, seed: int, jobs: int = 1) -> FittedMethod:
    folds = [(train, test) for train, test in splits(data, 10 if len(data) < 100 else 5, seed) if train.any()]
    members = all_members(data, preprocessing, folds, jobs)
    held_out = np.array([member.held_out for member in members])
    stack = Stack(held_out, data)
    allowed = _affordable(members, stack)
    blend = stack.blend(allowed)

    # The weights were chosen on these very rows, so calibrate on weights that were chosen without each of them.
    evidence = np.zeros(held_out.shape[2:])
    for train, test in splits(data, 5, seed + 1):
        if train.any():
            other = Stack(held_out[:, :, train], data.take(train))
            evidence[test] = other.blend(_affordable(members, other)).evidence(held_out[:, :, test])
    evidence = evidence[data.measured_rows]
    slope = calibration_slope(evidence, data.measured)
    rows, head = _collapse(members, replace(blend, mixing=slope * blend.mixing, bias=slope * blend.bias), data.axis)
    leader = members[int(blend.shares.argmax())]
    regions, fold_regions = informative_regions(data.measured, leader.preprocessing, seed)
    words = _in_words(members, blend, regions, data.class_names)
    return FittedMethod("auto", rows, head, slope * evidence, regions, words, fold_regions)


def _affordable(members: Sequence[Member], stack: Stack) -> BoolArray:
    """Which members may be used: those of the most heavily weighted views, and at most one with a kernel."""
    _, views = np.unique([str(member.preprocessing.unfiltered) for member in members], return_inverse=True)
    weights = stack.member_weights(np.ones(len(members), bool))
    of_views = np.bincount(views, weights)
    kept = np.argsort(-of_views, kind="stable")[:_MOST_VIEWS]
    allowed: BoolArray = np.isin(views, kept[of_views[kept] >= _LEAST_SHARE * weights.sum()])
    has_kernel = np.array([member.solution.kernel is not None for member in members])
    of_kernels = stack.member_weights(allowed) * has_kernel
    allowed &= ~has_kernel
    if of_kernels.sum() > _LEAST_SHARE * weights.sum():
        allowed[of_kernels.argmax()] = True
    return allowed


def _collapse(members: Sequence[Member], blend: Blend, axis: FloatArray) -> tuple[tuple[LinearMap, ...], SumHead]:
    """Sum the linear members of each view into one row of weights for each class after the first."""
    classes = blend.bias.size
    bias, kernels = blend.bias.copy(), list[Kernel]()
    linear: dict[Preprocessing, FloatArray] = {}
    kernel_rows: list[LinearMap] = []
    for member, weights in zip(members, blend.weights, strict=True):
        if not weights.any():
            continue
        solution, steps = member.solution, member.preprocessing
        slopes = weights @ solution.slopes @ blend.mixing
        bias += weights @ solution.intercepts @ blend.mixing
        if solution.kernel and solution.projection is not None:
            kernel_rows.append(LinearMap(steps, solution.projection.T, -member.mean @ solution.projection))
            kernels.append(Kernel(start=0, centres=solution.kernel.centres, weights=slopes - slopes[:, :1]))
        else:
            bias -= member.mean @ slopes
            rows = steps.fold(axis, (slopes[:, 1:] - slopes[:, :1]).T) / steps.tone_factor
            linear[steps.unfiltered] = linear.get(steps.unfiltered, 0.0) + rows
    # The kernel's view goes first, so that its rows and the linear ones of that view make one matrix.
    shared = [rows.view for rows in kernel_rows]
    views = sorted(linear, key=lambda view: (view.tone, view.normalisation) not in shared)
    summing = [np.zeros((len(rows.offsets), classes)) for rows in kernel_rows] + [np.eye(classes)[1:]] * len(views)
    head = SumHead(weights=np.vstack(summing), bias=bias - bias[0], kernels=tuple(kernels))
    return (*kernel_rows, *(LinearMap(view, linear[view], np.zeros(classes - 1)) for view in views)), head


def _in_words(
    members: Sequence[Member], blend: Blend, regions: Sequence[Region], class_names: Sequence[str]
) -> tuple[str, ...]:
    used = np.argsort(-blend.shares, kind="stable")[: np.count_nonzero(blend.shares)]
    lines = [f"A weighted sum of {used.size} of the {len(members)} members tried. The weightiest:"]
    for index in used[:_MEMBERS_NAMED]:
        member = members[index]
        lines.append(f"{blend.shares[index]:.0%} {member.name} (preprocessing: {member.preprocessing})")
    return (*lines, *(describe_region(region, class_names) for region in regions))
