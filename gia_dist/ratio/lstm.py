"""An LSTM on the balance curves themselves.

The thesis fed its LSTM zero-padded balances, and it learnt nothing. This one reads the changes in
the balance, scaled so that a jackpot does not drown them, and averages over each curve's length.
"""

import copy
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from torch import nn
from torch.nn import functional

# Each change is compared with these quantiles of all changes. Rare wins matter, hence the tails.
QUANTILES = (0.002, 0.02, 0.1, 0.25, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95, 0.98, 0.995, 0.999)
EMBEDDING = 32
STRIDE = 5  # Points that the LSTM takes in one step.
BATCH = 64
EPOCHS = 3
FEWEST_UPDATES = 30
LEARNING_RATE = 0.004


class LSTMClassifier(ClassifierMixin, BaseEstimator):
    """Two classes of curves, one a row, with NaN after each curve's end. Uses a GPU if it can."""

    def __init__(
        self,
        layers: int = 2,
        units: int = 100,
        random_state: int | np.random.RandomState | None = None,
    ) -> None:
        self.layers = layers
        self.units = units
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        curves, targets = validate_data(self, X, y, dtype=np.float32, ensure_all_finite="allow-nan")
        self.classes_, labels = np.unique(targets, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError("The LSTM tells two classes apart.")
        # Its own generator: torch's is shared by the folds that other threads are training.
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        generator = torch.Generator().manual_seed(seed)
        with _use_device() as device:
            changes = _take_changes(curves)
            network = _Network(changes, self.layers, self.units)
            network.initialise(generator, prior=float(labels.mean()))
            truth = torch.tensor(labels, dtype=torch.float32, device=device)
            _train(network.to(device), changes.to(device), truth, generator)
        self.network_ = network.cpu()
        return self

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        check_is_fitted(self)
        curves = validate_data(
            self, X, dtype=np.float32, ensure_all_finite="allow-nan", reset=False
        )
        with _use_device() as device, torch.no_grad():
            # Moving a network changes it, and other threads may be scoring with this one.
            network = copy.deepcopy(self.network_).to(device)
            logits = [network(batch.to(device)) for batch in _take_changes(curves).split(8 * BATCH)]
        return torch.cat(logits).cpu().numpy().astype(np.float64)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        return self.classes_[(self.decision_function(X) > 0).astype(np.int64)]


class _Network(nn.Module):
    def __init__(self, changes: torch.Tensor, layers: int, units: int) -> None:
        super().__init__()
        seen = changes[:: len(changes) // 4096 + 1]
        seen = seen[~seen.isnan()]
        edges = np.unique(np.quantile(seen.numpy(), QUANTILES, method="lower"))
        self.register_buffer("edges", torch.from_numpy(edges))
        self.scale = float(seen[seen != 0].abs().median()) if seen.any() else 1.0
        channels = self._encode(seen)
        self.register_buffer("mean", channels.mean(dim=0))
        self.register_buffer("deviation", channels.std(dim=0, correction=0).clamp(min=0.1))
        self.embedding = nn.Linear(2 * channels.shape[-1], EMBEDDING)
        self.lstm = nn.LSTM(EMBEDDING, units, layers, batch_first=True)
        self.output = nn.Linear(units, 1)

    @torch.no_grad()
    def initialise(self, generator: torch.Generator, prior: float) -> None:
        for parameter in self.parameters():
            if parameter.dim() == 1:
                parameter.zero_()
            else:
                parameter.normal_(0, parameter.shape[1] ** -0.5, generator=generator)
        self.output.bias.fill_(math.log(prior / (1 - prior)))

    def forward(self, changes: torch.Tensor) -> torch.Tensor:
        changes = functional.pad(changes, (0, -changes.shape[1] % STRIDE), value=math.nan)
        present = (~changes.isnan()).float().unsqueeze(2)
        now = (self._encode(changes.nan_to_num()) - self.mean) / self.deviation * present
        # Each point is seen beside the one before it, so a stride's sum keeps their order.
        before = functional.pad(now, (0, 0, 1, -1))
        points = functional.elu(self.embedding(torch.cat([now, before], dim=2))) * present
        states, _ = self.lstm(_sum_strides(points) / math.sqrt(STRIDE))
        weights = _sum_strides(present)
        return self.output((states * weights).sum(dim=1) / weights.sum(dim=1)).squeeze(1)

    def _encode(self, changes: torch.Tensor) -> torch.Tensor:
        changes = changes.unsqueeze(-1)
        return torch.cat([torch.asinh(changes / self.scale), (changes > self.edges).float()], -1)


def _sum_strides(points: torch.Tensor) -> torch.Tensor:
    return points.unflatten(1, (-1, STRIDE)).sum(dim=2)


def _take_changes(curves: NDArray[np.float32]) -> torch.Tensor:
    return torch.from_numpy(np.diff(curves, axis=1, prepend=np.float32(0)))


def _train(
    network: _Network, changes: torch.Tensor, truth: torch.Tensor, generator: torch.Generator
) -> None:
    an_epoch = math.ceil(len(truth) / BATCH)
    epochs = max(EPOCHS, math.ceil(FEWEST_UPDATES / an_epoch))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, total_steps=epochs * an_epoch, pct_start=0.1
    )
    for _ in range(epochs):
        for batch in torch.randperm(len(truth), generator=generator).tensor_split(an_epoch):
            logits = network(changes[batch])
            optimiser.zero_grad()
            functional.binary_cross_entropy_with_logits(logits, truth[batch]).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()


@contextmanager
def _use_device() -> Iterator[torch.device]:
    """The GPU, or one thread of the CPU: the folds have the other cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield torch.device("cuda" if torch.cuda.is_available() else "cpu")
    finally:
        torch.set_num_threads(threads)
