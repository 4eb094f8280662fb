"""Each game against figures worked out without playing it."""

from collections import Counter
from functools import cache
from itertools import product

import numpy as np
import pytest
from scipy import stats

from gia_dist.games import blackjack, play, roulette, slot
from gia_dist.games.configs import FAIR
from gia_dist.games.streams import Purpose, Streams, below, spin_states

SLOT = FAIR["slot"]
PAYS = {symbol: amounts for symbol, *amounts in SLOT.pays}


def states_of(sessions, length):
    offsets = np.arange(sessions + 1) * length
    return spin_states(Streams(1, np.arange(sessions)).keys(Purpose.GAME), offsets), offsets


def assert_mean(values, expected):
    assert values.mean() == pytest.approx(expected, abs=4 * stats.sem(values))


def assert_frequencies(wins, ways):
    seen = Counter(dict(zip(*np.unique(wins.round(6), return_counts=True), strict=True)))
    assert set(seen) == set(ways)
    expected = [len(wins) * ways[prize] / ways.total() for prize in ways]
    assert stats.chisquare([seen[prize] for prize in ways], expected).pvalue > 1e-3


def window(reel, stop):
    return [SLOT.strips[reel][stop - back] for back in (2, 1, 0)]


def slot_rtp(boost):
    """A line's reels are independent, so its mean win follows from each reel's symbols."""
    shows = 3 / 32 * (1 + boost)

    def chance(reel, row, symbol):
        windows = [window(reel, stop) for stop in range(32)]
        return sum(
            shows / 3 if "B" in shown else (1 - shows) / 29
            for shown in windows
            if shown[int(row)] in (symbol, "W")
        )

    base = 0
    for line, (symbol, pays) in product(SLOT.lines, PAYS.items()):
        chances = [*(chance(reel, row, symbol) for reel, row in enumerate(line)), 0]
        for matched, pay in zip((3, 4, 5), pays, strict=True):
            base += np.prod(chances[:matched]) * (1 - chances[matched]) * pay / len(SLOT.lines)
    return base * (1 + stats.binom.sf(2, 5, shows) * SLOT.free_games * SLOT.free_multiplier)


@pytest.mark.parametrize(("fault", "boost"), [(None, 0), ("bonus-symbol", 0.3)])
def test_slot_returns_what_its_strips_imply(fault, boost):
    assert_mean(play("slot", 8_000_000, 1, fault).net + 1, slot_rtp(boost))


def test_slot_pays_each_spin_as_a_reader_of_the_screen_would():
    def screen(state, game):
        return [window(reel, below(state, 5 * game + reel, 32)) for reel in range(5)]

    def line_bets(reels):
        total = 0
        for line in SLOT.lines:
            shown = [reels[reel][int(row)] for reel, row in enumerate(line)]
            matched = next((n for n in range(5) if shown[n] not in (shown[0], "W")), 5)
            if matched >= 3 and shown[0] != "B":
                total += PAYS[shown[0]][matched - 3]
        return total

    states, offsets = states_of(1, 3000)
    expected, features = [], 0
    for state in states:
        reels = screen(state, 0)
        won = line_bets(reels)
        if sum("B" in reel for reel in reels) >= 3:
            features += 1
            free = [screen(state, game + 1) for game in range(SLOT.free_games)]
            won += SLOT.free_multiplier * sum(map(line_bets, free))
        expected.append(won / 10)
    assert features > 10
    assert slot.play(states, offsets, 0.0, SLOT, None).tolist() == expected


def test_dice_pays_as_often_as_all_its_throws_do():
    hands = {(5,): 50, (1, 4): 10, (2, 3): 4, (1, 1, 3): 2, (1, 2, 2): 0.5}

    def prize(throw):
        if set(throw) == {6}:
            return 100
        if set(throw) in ({1, 2, 3, 4, 5}, {2, 3, 4, 5, 6}):
            return 5
        return hands.get(tuple(sorted(Counter(throw).values())), 0)

    ways = Counter(map(prize, product(range(1, 7), repeat=5)))
    wins = play("dice", 3_000_000, 1).net + 1
    assert_frequencies(wins, ways)
    assert_mean(wins, 7550 / 7776)


def test_every_roulette_bet_returns_36_in_37():
    assert all(sum(chips for chips, _ in bets) == roulette.CHIPS for bets in roulette.SPREADS)
    assert_mean(play("roulette", 5_000_000, 1).net + 1, 36 / 37)


@pytest.mark.parametrize(("fault", "pockets"), [(None, 37), ("missing-numbers", 33)])
def test_roulette_pays_the_table_odds_on_the_numbers_that_come_up(fault, pockets):
    odds = {1: 35, 2: 17, 3: 11, 4: 8, 6: 5, 12: 2, 18: 1}
    ways = Counter(
        sum(chips * (odds[len(numbers)] + 1) for chips, numbers in bets if pocket in numbers) / 10
        for bets, pocket in product(roulette.SPREADS, range(pockets))
    )
    assert_frequencies(play("roulette", 2_000_000, 1, fault).net + 1, ways)


def best_blackjack_return(aces):
    """The exact net result of the best play against an endless shoe, with no strategy chart."""
    weights = {1: aces, **dict.fromkeys(range(2, 10), 1), 10: 4}

    def mean(value, but=None):
        cards = {card: weight for card, weight in weights.items() if weight and card != but}
        return sum(weight * value(card) for card, weight in cards.items()) / sum(cards.values())

    def total(points, ace):
        return points + 10 if ace and points <= 11 else points

    @cache
    def against(mine, points, ace):
        dealer = total(points, ace)
        if dealer >= 17:
            return 1 if dealer > 21 else np.sign(mine - dealer)
        return mean(lambda card: against(mine, points + card, ace or card == 1))

    @cache
    def stand(points, ace, up):
        if points > 21:
            return -1
        mine = total(points, ace)
        return mean(lambda hole: against(mine, up + hole, 1 in (up, hole)), {1: 10, 10: 1}.get(up))

    @cache
    def hit_or_stand(points, ace, up):
        if points > 21:
            return -1
        hit = mean(lambda card: hit_or_stand(points + card, ace or card == 1, up))
        return max(hit, stand(points, ace, up))

    def two_cards(first, second, up):
        points, ace = first + second, 1 in (first, second)
        double = 2 * mean(lambda card: stand(points + card, ace or card == 1, up))
        return max(double, hit_or_stand(points, ace, up))

    def split(card, up):
        if card == 1:
            return 2 * mean(lambda second: stand(1 + second, True, up))
        return 2 * mean(lambda second: two_cards(card, second, up))

    def deal(first, second, up):
        natural = mean(lambda hole: {up, hole} == {1, 10})
        if {first, second} == {1, 10}:
            return 1.5 * (1 - natural)
        best = max(two_cards(first, second, up), split(first, up) if first == second else -1)
        return (1 - natural) * best - natural

    return mean(lambda first: mean(lambda second: mean(lambda up: deal(first, second, up))))


def test_basic_strategy_from_a_deep_shoe_returns_what_the_best_play_does(monkeypatch):
    monkeypatch.setattr(blackjack, "DECKS", 200)
    net = blackjack.play(*states_of(100, 200_000), 0.0, FAIR["blackjack"], None) - 1
    assert_mean(net, best_blackjack_return(aces=1))


def test_a_shoe_without_aces_deals_no_natural_and_returns_less():
    fair, bugged = (play("blackjack", 2_000_000, 1, fault).net for fault in (None, "no-aces"))
    natural = 2 * 24 * 96 / (312 * 311)
    assert_mean(fair == 1.5, natural * (1 - 2 * 23 * 95 / (310 * 309)))
    assert not (bugged == 1.5).any()
    # Basic strategy is no longer quite the best play.
    assert bugged.mean() == pytest.approx(best_blackjack_return(aces=0), abs=0.005)
