import math
from itertools import accumulate, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from gia_dist.simulators import schedule

plans = given(
    st.integers(0, 2**64), st.integers(0, 10**7), st.integers(1, 10**8), st.integers(10**5, 10**7)
)


def test_the_seeds_step_through_every_number_below_2_to_the_31():
    assert math.gcd(schedule.SEED_STEP, schedule.SEEDS) == 1
    assert schedule.SEEDS < 2**31


@plans
@settings(derandomize=True, max_examples=50, deadline=None)
def test_shards_have_distinct_seeds_and_end_at_the_limit(seed, least, most, longest):
    shards = list(schedule.plan_shards(schedule.derive_seed(seed), least, most, longest))
    assert len({shard.seed for shard in shards}) == len(shards)
    assert all(0 < shard.seed < 2**31 and 0 < shard.asked <= longest for shard in shards)
    assert sum(shard.asked for shard in shards) == most
    looks = list(schedule.group_by_look(iter(shards), least))
    assert [shard for look in looks for shard in look] == shards


def test_looks_begin_at_100_000_spins_and_one_falls_on_the_minimum():
    shards = schedule.plan_shards(1, 5_000_000, 10**9, 5_000_000)
    looks = schedule.group_by_look(shards, 5_000_000)
    sizes = list(accumulate(sum(shard.asked for shard in look) for look in looks))
    assert sizes[0] == 100_000
    assert 5_000_000 in sizes
    assert all(1 < later / earlier <= 4 for earlier, later in pairwise(sizes))
    assert len(sizes) < 40


def test_a_stored_run_s_shards_come_first_and_new_seeds_follow():
    stored = list(schedule.plan_shards(7, 400_000, 400_000, 10**6))
    shards = list(schedule.plan_shards(99, 0, 2_000_000, 10**5, stored))
    assert shards[: len(stored)] == stored
    assert len({shard.seed for shard in shards}) == len(shards) > len(stored)
