"""The features that tell the runs apart on their own."""

import math

import numpy as np
from numpy.typing import NDArray

from gia_dist.ratio.folds import POSITIVE, Roster
from gia_dist.ratio.quantise import column_aucs
from gia_dist.results.classifier import SeparatingFeature

LISTED = 10
# Among hundreds of features, chance seldom takes one this many standard errors from 0.5.
NOISE = 4


def separating_features(
    codes: NDArray[np.uint8], roster: Roster, names: list[str]
) -> list[SeparatingFeature]:
    """The strongest first. A guide to where to look, and no part of the p-value."""
    labels = roster.labels(POSITIVE)[: len(codes)]
    aucs = column_aucs(codes, labels)
    error = math.sqrt((1 / np.sum(labels == 0) + 1 / np.sum(labels == 1)) / 12)
    strongest = np.argsort(-np.abs(aucs - 0.5), kind="stable")[:LISTED]
    return [
        SeparatingFeature(names[column], float(aucs[column]))
        for column in strongest
        if abs(aucs[column] - 0.5) > NOISE * error
    ]
