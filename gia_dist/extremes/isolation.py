"""The scores of a fitted Isolation Forest, several times as fast as scikit-learn gives them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import IsolationForest

from gia_dist.array_kernels import exact
from gia_dist.arrays import Floats

# So many rows go down a tree together, a level at a time, so that no branch is guessed.
_WALKERS = 256


@dataclass(frozen=True)
class IsolationTrees:
    """A row for each tree, padded to be complete: node n has the children 2n and 2n + 1."""

    columns: NDArray[np.uint32]
    thresholds: Floats
    path_lengths: Floats  # For each place below the last level, over that of an average row.

    @classmethod
    def from_forest(cls, forest: IsolationForest) -> "IsolationTrees":
        """The forest's trees must each have seen all the columns."""
        trees = [estimator.tree_ for estimator in forest.estimators_]
        firsts = np.cumsum([0, *(tree.node_count for tree in trees)])[:-1]
        column, threshold, size = (
            np.concatenate([getattr(tree, name) for tree in trees])
            for name in ("feature", "threshold", "n_node_samples")
        )
        children = np.concatenate(
            [
                np.column_stack([tree.children_left, tree.children_right]) + first
                for tree, first in zip(trees, firsts, strict=True)
            ]
        )
        # A leaf is its own two children.
        is_leaf = column < 0
        children[is_leaf] = np.flatnonzero(is_leaf)[:, None]

        levels, depths = [firsts[:, None], firsts[:, None]], np.zeros((len(trees), 1))
        for _ in range(max(tree.max_depth for tree in trees)):
            depths = np.repeat(depths + ~is_leaf[levels[-1]], 2, axis=1)
            levels.append(children[levels[-1]].reshape(len(trees), -1))
        splits = np.hstack(levels[:-1])
        lengths = depths + _expect_path_length(size[levels[-1]])
        usual = _expect_path_length(np.array(forest.max_samples_))
        return cls(column[splits].clip(0).astype(np.uint32), threshold[splits], lengths / usual)

    def score(self, rows: Floats) -> Floats:
        """Liu, Ting and Zhou's anomaly score, from 0 to 1: minus `score_samples`."""
        totals, single = np.zeros(len(rows)), np.ascontiguousarray(rows, np.float32)
        nodes = np.empty(_WALKERS, np.uint32)
        _add_path_lengths(single, self.columns, self.thresholds, self.path_lengths, nodes, totals)
        return 2 ** (-totals / len(self.columns))


def _expect_path_length(sizes: NDArray) -> Floats:
    """How many random cuts it takes, on average, to isolate one of so many rows."""
    many = np.maximum(sizes, 2)
    estimate = 2 * (np.log(many - 1) + np.euler_gamma) - 2 * (many - 1) / many
    return np.where(sizes > 2, estimate, sizes - 1.0)


@exact
def _add_path_lengths(
    rows: NDArray[np.float32],
    columns: NDArray[np.uint32],
    thresholds: Floats,
    path_lengths: Floats,
    nodes: NDArray[np.uint32],
    totals: Floats,
) -> None:
    leaves = path_lengths.shape[1]
    for start in range(0, len(rows), len(nodes)):
        batch, found = rows[start : start + len(nodes)], totals[start:]
        for tree in range(len(columns)):
            column, threshold, length = columns[tree], thresholds[tree], path_lengths[tree]
            for i in range(len(batch)):
                nodes[i] = 1
            width = 1
            while width < leaves:
                for i in range(len(batch)):
                    node = nodes[i]
                    nodes[i] = 2 * node + (batch[i, column[node]] > threshold[node])
                width *= 2
            for i in range(len(batch)):
                found[i] += length[np.uint64(nodes[i] - leaves)]
