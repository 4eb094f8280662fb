"""Simulated games, and faults to put in them."""

from typing import TYPE_CHECKING

from gia_dist.lazy import on_demand

if TYPE_CHECKING:
    from gia_dist.games.playing import bugged_sessions, play, play_rows

__all__ = ["bugged_sessions", "play", "play_rows"]

# The command line reads `names` for its help, and must not wait for numba.
__getattr__ = on_demand(__name__, dict.fromkeys(__all__, "playing"))
