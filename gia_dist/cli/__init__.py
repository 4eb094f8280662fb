"""The `gia` command: thin commands over the jobs."""

from gia_dist.cli.process import main
from gia_dist.cli.running import run

__all__ = ["main", "run"]
