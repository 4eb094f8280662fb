"""The checks: one module for each kind of evidence, and the list of them all."""

from gia_dist.checks.memory import MemoryCheck
from gia_dist.checks.models import ClassifierCheck, ExtremesCheck
from gia_dist.checks.outcomes import OutcomesCheck
from gia_dist.checks.position import PositionCheck
from gia_dist.checks.prizes import PrizesCheck
from gia_dist.checks.protocol import Check
from gia_dist.checks.replay import ReplayCheck
from gia_dist.checks.returns import ReturnCheck
from gia_dist.checks.sessions import SessionsCheck
from gia_dist.checks.stake import StakeCheck

CHECKS: list[Check] = [
    ReturnCheck(),
    PrizesCheck(),
    MemoryCheck(),
    PositionCheck(),
    SessionsCheck(),
    StakeCheck(),
    ClassifierCheck(),
    ExtremesCheck(),
    OutcomesCheck(),
    ReplayCheck(),
]
