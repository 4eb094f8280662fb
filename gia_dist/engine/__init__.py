"""Connecting to Dask, fan-out and progress."""

from gia_dist.engine.connection import connect
from gia_dist.engine.inline import InlineEngine
from gia_dist.engine.tasks import Engine

__all__ = ["Engine", "InlineEngine", "connect"]
