"""Simulated games, and faults to put in them."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gia_dist.games.playing import bugged_sessions, play

__all__ = ["bugged_sessions", "play"]


def __getattr__(name: str) -> Any:
    # The command line reads `names` for its help, and must not wait for numba.
    if name in __all__:
        from gia_dist.games import playing

        return getattr(playing, name)
    raise AttributeError(f"module 'gia_dist.games' has no attribute {name!r}")
