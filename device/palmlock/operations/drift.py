"""Whose scores are sliding toward refusal."""

from palmlock.store.hands import USUAL_OVER, Hand


def is_drifting(hand: Hand) -> bool:
    """Whether its matches lately clear the threshold by less than half of what they did at first."""
    return hand.matches > USUAL_OVER and hand.recent < hand.usual / 2
