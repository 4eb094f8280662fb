"""Densities of samples, and distances between them."""

from gia_dist.density.distances import jensen_shannon, wasserstein
from gia_dist.density.smoothing import kde

__all__ = ["jensen_shannon", "kde", "wasserstein"]
