"""The classifier's p-value.

The folds form a forward chain of blocks, each scored by a model of the earlier blocks alone. If
nothing changed, a block's scores say nothing of its labels, whatever the earlier blocks held, so
the blocks' rank statistics add up as independent ones do. Cross-validation's folds train on each
other, and theirs do not.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gia_dist.arrays import Floats, Integers
from gia_dist.ratio.calibration import Labels
from gia_dist.ratio.metrics import compute_auc, compute_midranks

# About how many clusters the smaller run is cut into. Fewer would limit how small a p-value can
# be, and more would lose more series to the gaps between them.
CLUSTERS = 120


@dataclass(frozen=True)
class ScoredBlock:
    """Series that one model scored, each class's in the order in which its sessions were joined."""

    scores: Floats
    labels: Labels
    first: Integers  # The first and last session in each, by a number that rises in that order.
    last: Integers
    trained: float  # On how much data, in any unit.


def compute_p_value(blocks: Sequence[ScoredBlock]) -> float:
    """One-sided, that class 1 scores higher: a weighted sum of Mann-Whitney statistics.

    Their tails are lighter than the normal's, so the error in a small p-value is on the safe side.
    """
    size = _choose_cluster_size(blocks)
    excess = variance = half_step = 0.0
    for block in blocks:
        means, labels = _average_clusters(block, size)
        pairs = int(labels.sum()) * int((~labels).sum())
        if not pairs:
            continue
        spread = (len(labels) + 1) / (12 * pairs)
        # A faint signal's AUC rises over 0.5 as the square root of the training data.
        weight = math.sqrt(block.trained) / spread
        excess += weight * (compute_auc(means, labels) - 0.5)
        variance += weight**2 * spread
        half_step = max(half_step, weight / pairs / 2)
    return math.erfc((excess - half_step) / math.sqrt(2 * variance)) / 2 if variance else 1.0


def _choose_cluster_size(blocks: Sequence[ScoredBlock]) -> int:
    sizes = []
    for side in (0, 1):
        counts = np.concatenate(
            [
                np.unique(block.first[block.labels == side], return_counts=True)[1]
                for block in blocks
            ]
        )
        # Where a session makes many series, take nearly all of them and not just its opening.
        a_session = int(np.median(counts)) - 1 if len(counts) else 1
        sizes.append(max(math.ceil(counts.sum() / CLUSTERS), a_session, 1))
    return min(sizes)


def _average_clusters(block: ScoredBlock, size: int) -> tuple[Floats, Labels]:
    """The mean rank and the class of each cluster.

    Clusters have one size, so the two classes' are exchangeable whatever their sessions' lengths.
    """
    members = []
    for side in (0, 1):
        rows = np.flatnonzero(block.labels == side)
        starts = _find_cluster_starts(block.first[rows], block.last[rows], size)
        members.append(rows[starts[:, None] + np.arange(size)])
    clusters = np.concatenate(members)
    ranks = compute_midranks(block.scores[clusters.ravel()]).reshape(clusters.shape)
    return ranks.mean(axis=1), np.arange(len(clusters)) >= len(members[0])


def _find_cluster_starts(first: Integers, last: Integers, size: int) -> Integers:
    """Runs of `size` series, with gaps between them so that no two share a session.

    A gap ends with the first series that starts in a new session. That is known before the series
    is played, so a player who stops after losses cannot bias which ones count.
    """
    next_free = np.searchsorted(first, last, side="right")
    starts, start = [], 0
    while start + size <= len(first):
        starts.append(start)
        start = next_free[start + size - 1]
    return np.array(starts, dtype=np.int64)
