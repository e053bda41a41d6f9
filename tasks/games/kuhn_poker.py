"""Kuhn poker: the rules of a hand, an equilibrium, and the best reply to a known opponent.

Cards are 0, 1 and 2. A hand's history has `b` for each bet or call and `p` for each check or fold.
"""

from functools import lru_cache

CARDS = ("Jack", "Queen", "King")
# How often each card puts a chip in, by history: the equilibrium in which the first player bluffs
# a Jack one time in six (Kuhn, 1950).
_EQUILIBRIUM = {
    "": (1 / 6, 0, 1 / 2),
    "p": (1 / 3, 0, 1),
    "b": (0, 1 / 3, 1),
    "pb": (0, 1 / 2, 1),
}


def winnings(history: str, first_is_higher: bool) -> int | None:
    """What the hand's first player gains, or None while the hand goes on."""
    if history in _EQUILIBRIUM:
        return None
    if history.endswith("bp"):
        return 1 if history == "bp" else -1
    return (2 if history.endswith("bb") else 1) * (1 if first_is_higher else -1)


def chip_chance(history: str, card: int, skill: float) -> float:
    """How often a player bets or calls who follows the equilibrium, or else tosses a coin."""
    return skill * _EQUILIBRIUM[history][card] + (1 - skill) / 2


def best_reply(history: str, card: int, lead: int, hands_after: int, skill: float) -> str:
    """`b` or `p`, whichever gives the match its best expected result against `chip_chance`."""
    first = len(history) % 2 == 0
    return max("pb", key=lambda a: _worth(history + a, card, first, lead, hands_after, skill))


@lru_cache(maxsize=65_536)
def _match_value(lead: int, hands: int, first: bool, skill: float) -> float:
    if not hands or abs(lead) > 2 * hands:
        return 0.5 if lead == 0 else float(lead > 0)
    return sum(_worth("", card, first, lead, hands - 1, skill) for card in range(3)) / 6


def _worth(history: str, card: int, first: bool, lead: int, after: int, skill: float) -> float:
    """The match's value from here, summed over the other's cards, each weighted by its play."""
    if history in _EQUILIBRIUM:
        values = [_worth(history + action, card, first, lead, after, skill) for action in "pb"]
        return max(values) if (len(history) % 2 == 0) == first else sum(values)
    total = 0.0
    for other in range(3):
        if other != card:
            weight = 1.0
            for turn in range(first, len(history), 2):
                chance = chip_chance(history[:turn], other, skill)
                weight *= chance if history[turn] == "b" else 1 - chance
            gain = (winnings(history, (card > other) == first) or 0) * (1 if first else -1)
            total += weight * _match_value(lead + gain, after, not first, skill)
    return total
