"""What the baseline's sessions look like: the ranks of their surprises, and which go together."""

import math
from dataclasses import dataclass, replace

import numpy as np

from gia_dist.arrays import Floats
from gia_dist.extremes.cells import Cells
from gia_dist.extremes.margins import Margins
from gia_dist.extremes.mass_volume import MassVolumeCurve
from gia_dist.extremes.sessions.chance import Chance
from gia_dist.extremes.sessions.features import Features
from gia_dist.runs.block import Block

FEWEST_SESSIONS = 40

# Sessions that the model learns from are lost to the test, so it takes a small share of them.
_TRAINING_SHARE = 1 / 6
_SMALL_TRAINING = 200
_MOST_TRAINING = 50_000
_MOST_TRAINING_STEPS = 2_000_000

# A feature takes part in an extreme from 1 session in 20.
LARGE = math.log(20)
_VOLUME_POINTS = 4096


@dataclass(frozen=True)
class SessionModel:
    """A session's anomaly_score is minus half the log of the slides' score, mass / r^2.

    Its radius r is its largest rank, and the mass is that of its DAMEX face.
    """

    chance: Chance
    margins: Margins
    faces: Cells
    last_hash: np.uint64  # It learnt from the units up to this hash.
    largest_step: float  # In the whole sample, and so not to be used by the test.

    @classmethod
    def of(cls, sample: Block, training: Block, shows_spins: bool, seed: int) -> "SessionModel":
        chance = Chance.of(training.net, shows_spins)
        surprises = chance.surprises(chance.yardstick.measure(training))
        margins = Margins.fit(surprises)
        # A surprise has a tail of width 1 by construction. A narrower one is an effect of ties.
        widths = np.where(np.isfinite(margins.scale), np.maximum(margins.scale, 1), 1)
        margins = replace(margins, scale=widths)
        large = _rarities(margins, surprises) >= LARGE
        faces = Cells.from_places(large[large.any(axis=1)])
        return cls(chance, margins, faces, training.hashes(seed)[-1], float(sample.net.max()))

    def for_listing(self) -> "SessionModel":
        """A model to which a prize that the baseline has paid is no news."""
        return replace(self, chance=self.chance.knowing(self.largest_step))

    def rarities(self, features: Features) -> Floats:
        """Log ranks: a row for each session, and a column for each `AnomalyFeature`."""
        return _rarities(self.margins, self.chance.surprises(features))

    def anomaly_score(self, rarities: Floats) -> Floats:
        large = rarities >= LARGE
        mass = (self.faces.count(large) + 1) / (self.faces.counts.sum() + 1)
        return rarities.max(axis=1) - np.log(mass) / 2 * large.any(axis=1)

    def mass_volume(self, sessions: Block, seed: int) -> MassVolumeCurve:
        """Volumes are shares of the unit cube of ranks, in which log ranks are exponential."""
        rarities = self.rarities(self.chance.yardstick.measure(sessions))
        shape = (_VOLUME_POINTS, rarities.shape[1])
        uniform = np.random.default_rng(seed).exponential(size=shape)
        return MassVolumeCurve.from_scores(
            -self.anomaly_score(rarities), -self.anomaly_score(uniform)
        )


def training_part(sample: Block, seed: int) -> Block:
    """The sample's first units in the order of their hashes."""
    order, units = np.argsort(sample.hashes(seed), kind="stable"), len(sample)
    wanted = max(int(units * _TRAINING_SHARE), min(units // 2, _SMALL_TRAINING))
    affordable = np.searchsorted(np.cumsum(sample.lengths[order]), _MOST_TRAINING_STEPS) + 1
    return sample.take(order[: min(wanted, max(affordable, _SMALL_TRAINING), _MOST_TRAINING)])


def _rarities(margins: Margins, surprises: Floats) -> Floats:
    # Rare among real sessions, and by chance too: ranks alone would make much of trifles in a
    # feature that hardly varies, and chance alone of whatever a game with memory does.
    return np.minimum(np.log(margins.ranks(surprises)) + margins.excess(surprises), surprises)
