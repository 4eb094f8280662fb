"""The loops that count every step. Indexes are unsigned, so that numba checks none for a wrap."""

import numpy as np
from numpy.typing import NDArray

from gia_dist.arrays import Floats, Integers
from gia_dist.hashing import GOLDEN, mix_one
from gia_dist.jit import kernel

Codes = NDArray[np.uint16]
WideCodes = NDArray[np.uint32]
Hashes = NDArray[np.uint64]

# The sums of amounts. The first three weigh every step alike, and the last two by its stake.
STEPS, NET, SQUARE, STAKED, MONEY_NET = range(5)
AMOUNTS = 5


@kernel
def recode(codes: WideCodes, new_of_old: Codes, out: Codes) -> None:
    for step in range(np.uint64(len(codes))):
        out[step] = new_of_old[codes[step]]


@kernel
def renumber(numbers: Codes) -> NDArray[np.bool_]:
    """Replace each number by its rank among those that occur, and say which do."""
    top = np.uint16(0)
    for step in range(np.uint64(len(numbers))):
        top = max(top, numbers[step])
    seen, ranks = np.zeros(top + 1, np.bool_), np.zeros(top + 1, np.uint16)
    # Neighbouring steps often have one number, and a store to one place waits for the last.
    for step in range(np.uint64(len(numbers))):
        if not seen[numbers[step]]:
            seen[numbers[step]] = True
    rank = 0
    for number in range(len(seen)):
        ranks[number] = rank
        rank += seen[number]
    if rank < len(seen):
        for step in range(np.uint64(len(numbers))):
            numbers[step] = ranks[numbers[step]]
    return seen


@kernel
def count_pairs(
    offsets: Integers, groups: Codes, rows: Codes, columns: Codes, table: WideCodes
) -> None:
    for unit in range(len(groups)):
        own = table[groups[unit]]
        for step in range(np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])):
            own[rows[step], columns[step]] += np.uint32(1)


@kernel
def count_pairs_fourfold(
    offsets: Integers,
    groups: Codes,
    rows: tuple[Codes, ...],
    columns: Codes,
    width: np.uint64,
    tables: tuple[WideCodes, ...],
) -> None:
    """Most steps add to the cell that the last one did, and wait for it. Four can wait at once.

    Each group's table is flat, so that one register holds the `width` of them all.
    """
    a, b, c, d = rows
    for unit in range(len(groups)):
        group, one = groups[unit], np.uint32(1)
        by_a, by_b = tables[0][group], tables[1][group]
        by_c, by_d = tables[2][group], tables[3][group]
        for step in range(np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])):
            column = np.uint64(columns[step])
            by_a[a[step] * width + column] += one
            by_b[b[step] * width + column] += one
            by_c[c[step] * width + column] += one
            by_d[d[step] * width + column] += one


@kernel
def add_rows(part: np.ndarray, rows: Integers, columns: Integers, total: np.ndarray) -> None:
    """`total[rows[i], columns[j]] += part[i, j]`, but for negative indexes."""
    same = len(columns) == total.shape[1]
    for column in range(len(columns)):
        same &= columns[column] == column
    for row in range(len(rows)):
        if rows[row] < 0:
            continue
        source, target = part[row], total[rows[row]]
        if same:
            for column in range(len(source)):
                target[column] += source[column]
        else:
            for column in range(len(source)):
                if columns[column] >= 0:
                    target[columns[column]] += source[column]


@kernel
def sum_amounts(
    offsets: Integers, groups: Codes, cells: Codes, net: Floats, stake: Floats, table: Floats
) -> None:
    """By group and cell. A run of steps in one cell is summed in registers."""
    for unit in range(len(groups)):
        step, stop = np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])
        while step < stop:
            cell, first = cells[step], step
            total = square = staked = money = 0.0
            while step < stop and cells[step] == cell:
                result, bet = net[step], stake[step] if len(stake) else 1.0
                total += result
                square += result * result
                staked += bet
                money += bet * result
                step += np.uint64(1)
            sums = table[groups[unit], cell]
            sums[STEPS] += step - first
            sums[NET] += total
            sums[SQUARE] += square
            sums[STAKED] += staked
            sums[MONEY_NET] += money


@kernel
def sum_by_code(codes: WideCodes, stake: Floats, steps: Integers, staked: Floats) -> None:
    # Four counters take turns, as most steps have one code.
    turns = np.zeros((len(steps), 4), np.int64)
    for step in range(np.uint64(len(codes))):
        turns[codes[step], step & np.uint64(3)] += 1
    for code in range(len(steps)):
        steps[code] = turns[code, 0] + turns[code, 1] + turns[code, 2] + turns[code, 3]
    for step in range(np.uint64(len(stake))):
        staked[codes[step]] += stake[step]


@kernel
def band_positions(offsets: Integers, starts: Integers, edges: Integers, out: Codes) -> None:
    """For each step, how many edges its position in the session has reached."""
    for unit in range(len(starts)):
        band, step, origin = 0, offsets[unit], offsets[unit] - starts[unit]
        while step < offsets[unit + 1]:
            while edges[band] <= step - origin:
                band += 1
            stop = min(offsets[unit + 1], origin + edges[band])
            for at in range(np.uint64(step), np.uint64(stop)):
                out[at] = band
            step = stop


@kernel
def digest_units(offsets: Integers, codes: WideCodes, tokens: Hashes, out: Hashes) -> None:
    for unit in range(len(out)):
        digest = np.uint64(0)
        for step in range(np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])):
            digest = digest * GOLDEN + tokens[codes[step]]
        out[unit] = mix_one(digest)


@kernel
def hash_sequences(
    offsets: Integers,
    codes: Codes,
    tokens: Hashes,
    width: int,
    power: np.uint64,
    below: np.uint64,
    hashes: Hashes,
    units: Integers,
) -> int:
    """Rabin-Karp hashes of `width` runs of equal outcomes: each unit's first, and those `below`.

    A unit's first is stored with its index inverted. `power` is GOLDEN to the `width`.
    """
    longest = 0
    for unit in range(len(offsets) - 1):
        longest = max(longest, offsets[unit + 1] - offsets[unit])
    begins, runs = np.empty(longest + 1, np.uint64), np.empty(longest, np.uint64)
    found, one = 0, np.uint64(1)
    for unit in range(len(offsets) - 1):
        start, stop = np.uint64(offsets[unit]), np.uint64(offsets[unit + 1])
        begins[0], count = start, one
        for step in range(start + one, stop):
            begins[count] = step
            count += np.uint64(codes[step] != codes[step - one])
        digest = np.uint64(0)
        for run in range(count - one):
            runs[run] = tokens[codes[begins[run]]] * (begins[run + one] - begins[run])
            digest = digest * GOLDEN + runs[run]
            if run >= width:
                digest -= runs[run - np.uint64(width)] * power
            is_first = run + one == width
            if (is_first or (digest < below and run >= width)) and found < len(hashes):
                hashes[found], units[found] = digest, ~unit if is_first else unit
                found += 1
    return found


@kernel
def keep_largest(figures: Floats, bands: Integers, room: Integers, ties: Hashes) -> Integers:
    """The `room[band]` units of each band with the largest figures; -1 where there are fewer."""
    kept = np.full((len(room), 64), -1, np.int64)
    for unit in range(len(figures)):
        own, place = kept[bands[unit]], room[bands[unit]]
        while place > 0:
            rival = own[place - 1]
            if rival >= 0 and (
                figures[rival] > figures[unit]
                or (figures[rival] == figures[unit] and ties[rival] < ties[unit])
            ):
                break
            own[place] = rival
            place -= 1
        own[place] = unit
    for band in range(len(room)):
        kept[band, room[band]] = -1
    return kept
