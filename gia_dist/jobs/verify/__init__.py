"""The main job: did this update change how the game behaves?"""

from gia_dist.jobs.verify.judging import verify, verify_on

__all__ = ["verify", "verify_on"]
