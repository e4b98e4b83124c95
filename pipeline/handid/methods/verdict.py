"""From scores to a decision, the same for every method."""

from collections.abc import Mapping

from handid.decision import Decision, Refusal


def verdict(scores: Mapping[str, float], threshold: float, people: Mapping[str, str]) -> Decision:
    """The best key if it reaches the threshold, unless another person's does too."""
    passing = [key for key, score in scores.items() if score >= threshold]
    if not passing:
        return Decision(None, Refusal.NO_MATCH, max(scores.values(), default=0.0), threshold)
    best = max(passing, key=scores.__getitem__)
    if any(people[key] != people[best] for key in passing):
        return Decision(None, Refusal.AMBIGUOUS, scores[best], threshold)
    return Decision(best, None, scores[best], threshold)
