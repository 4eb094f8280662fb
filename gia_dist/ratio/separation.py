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
SAME = 0.95  # Features whose ranks correlate this well say the same thing.
SAMPLE_ROWS = 2000


def separating_features(
    codes: NDArray[np.uint8], roster: Roster, names: list[str]
) -> list[SeparatingFeature]:
    """The strongest first. A guide to where to look, and no part of the p-value."""
    labels = roster.labels(POSITIVE)[: len(codes)]
    aucs = column_aucs(codes, labels)
    error = math.sqrt((1 / np.sum(labels == 0) + 1 / np.sum(labels == 1)) / 12)
    distance = np.abs(aucs - 0.5)
    strongest = np.argsort(-distance, kind="stable")[: np.sum(distance > NOISE * error)]
    listed = _distinct(codes[:: len(codes) // SAMPLE_ROWS + 1, strongest])
    return [SeparatingFeature(names[column], float(aucs[column])) for column in strongest[listed]]


def _distinct(codes: NDArray[np.uint8]) -> list[int]:
    """The first few columns that do not repeat an earlier one, as many of tsfresh's do."""
    centred = codes.T - codes.mean(axis=0)[:, None]
    columns = centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-9)
    listed: list[int] = []
    for place, column in enumerate(columns):
        if len(listed) < LISTED and (np.abs(columns[listed] @ column) < SAME).all():
            listed.append(place)
    return listed
