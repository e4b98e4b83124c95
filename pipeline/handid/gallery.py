"""The enrolled hands, and the rules that hold around every method."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from handid.decision import Decision, Refusal
from handid.liveness import looks_live
from handid.methods import DOOR_METHODS, method_named
from handid.methods.base import FUSED, Attempt
from handid.sample import BANDS, Band, Sample

MAX_LOOKS = 5  # frames that one presentation may bring to the matcher
MAX_SAMPLES = 64  # per hand
STRANGER_CHANCES = (1e-9, 1e-2)

_ADAPTED = 0x80  # in a code's first byte, beside a bit for each band


class Gallery:
    """Enrolled hands under one method. Any thread may call it.

    `stranger_chance` bounds the chance that a stranger gets in on one presentation, whatever the number
    of hands. With `required_bands`, a hand or probe that lacks one of them never matches.

    >>> from handid import Gallery, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> gallery = Gallery()
    >>> gallery.add("resident", [extract_palm(*palm_crops(Hand(1), take)) for take in range(3)])
    >>> [gallery.identify(extract_palm(*palm_crops(Hand(seed), 3))).key for seed in (1, 2)]
    ['resident', None]
    """

    def __init__(
        self, method: str = "default", *, stranger_chance: float = 1e-4, required_bands: Iterable[Band] = ()
    ) -> None:
        low, high = STRANGER_CHANCES
        if not low <= stranger_chance <= high:
            raise ValueError(f"stranger_chance must be between {low:g} and {high:g}, not {stranger_chance!r}")
        self._method = method_named(method)()
        self._checks_liveness = method in DOOR_METHODS
        self._chance_per_look = stranger_chance / MAX_LOOKS
        self._required = _band_bits(required_bands)
        self._bands: dict[str, int] = {}
        self._people: dict[str, str] = {}
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._bands)

    def __contains__(self, key: object) -> bool:
        return key in self._bands

    @property
    def coder(self) -> str:
        """Names the layout of encode()'s bytes. Codes cached under another name must be made again.

        >>> from handid import Gallery
        >>> Gallery().coder == Gallery("mobile").coder
        False
        """
        return self._method.coder

    def encode(self, sample: Sample, *, adapted: bool = False) -> bytes:
        """What the method keeps of a sample, for `add_encoded`: 4 kB for each band by the default method.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> round(len(Gallery().encode(extract_palm(*palm_crops(Hand(1))))), -4)
        10000
        """
        _check_sample(sample)
        return bytes([_band_bits(sample.bands) | _ADAPTED * adapted]) + self._method.encode(sample)

    def add(
        self,
        key: str,
        samples: Iterable[Sample],
        person: str | None = None,
        *,
        adapted: Iterable[Sample] = (),
    ) -> None:
        """Enrol one hand, replacing any under this key. Hands of one `person` are not each other's rivals.

        `adapted` are later matches that `worth_adding` accepted. They help only a palm that also resembles
        one of `samples`, and only the default method uses them.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> gallery = Gallery()
        >>> gallery.add("right", [extract_palm(*palm_crops(Hand(1)))], person="Resident A")
        >>> len(gallery), "right" in gallery
        (1, True)
        """
        codes = [*map(self.encode, samples), *(self.encode(sample, adapted=True) for sample in adapted)]
        self.add_encoded(key, codes, person)

    def add_encoded(self, key: str, codes: Sequence[bytes], person: str | None = None) -> None:
        """`add`, from what `encode` gave under the same `coder`.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> sample = extract_palm(*palm_crops(Hand(1)))
        >>> gallery = Gallery()
        >>> gallery.add_encoded("resident", [gallery.encode(sample)])
        >>> gallery.identify(sample).key
        'resident'
        """
        adapted = [code[1:] for code in codes if code[0] & _ADAPTED]
        codes = [code for code in codes if not code[0] & _ADAPTED]
        if not 1 <= len(codes) <= MAX_SAMPLES:
            raise ValueError(f"a hand takes 1 to {MAX_SAMPLES} samples, not {len(codes)}")
        bands = 0
        for code in codes:
            bands |= code[0]
        with self._lock:
            self._forget(key)
            self._method.add(key, [code[1:] for code in codes], adapted)
            self._bands[key] = bands
            self._people[key] = key if person is None else person

    def remove(self, key: str) -> None:
        """Forget a hand, if it is there.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> gallery = Gallery()
        >>> gallery.add("resident", [extract_palm(*palm_crops(Hand(1)))])
        >>> gallery.remove("resident")
        >>> len(gallery)
        0
        """
        with self._lock:
            self._forget(key)

    def identify(self, sample: Sample) -> Decision:
        """The door's decision on one frame. It spends a fifth of a presentation's chance.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> sample = extract_palm(*palm_crops(Hand(1)))
        >>> gallery = Gallery()
        >>> gallery.add("resident", [sample])
        >>> gallery.identify(sample).key
        'resident'
        """
        return self.presentation().offer(sample)

    def presentation(self) -> "Presentation":
        """Begins one visit of one hand, which may bring several frames.

        >>> from handid import Gallery
        >>> Gallery().presentation().spent
        False
        """
        return Presentation(self)

    def scores(self, sample: Sample) -> dict[str, float]:
        """A finite score for every hand, with no shortlist and no spoof check. Higher is more alike.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> sample = extract_palm(*palm_crops(Hand(1)))
        >>> gallery = Gallery()
        >>> gallery.add("resident", [sample])
        >>> gallery.scores(sample)["resident"] > 7
        True
        """
        return self.matcher_scores(sample)[FUSED]

    def matcher_scores(self, sample: Sample) -> dict[str, dict[str, float]]:
        """scores() under "fused", and the same from each single matcher under its name.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> sample = extract_palm(*palm_crops(Hand(1)))
        >>> gallery = Gallery()
        >>> gallery.add("resident", [sample])
        >>> sorted(gallery.matcher_scores(sample))
        ['fused', 'ir palm', 'visible palm']
        """
        _check_sample(sample)
        with self._lock:
            return self._method.scores(sample) if self._bands else {FUSED: {}}

    def _forget(self, key: str) -> None:
        if key in self._bands:
            self._method.remove(key)
            del self._bands[key], self._people[key]

    def _decide(self, sample: Sample, memory: dict[str, Any]) -> Decision:
        _check_sample(sample)
        carried = _band_bits(sample.bands)
        if self._required & ~carried:
            return Decision(None, Refusal.MISSING_BAND)
        if self._checks_liveness and not looks_live(sample):
            return Decision(None, Refusal.SPOOF)
        with self._lock:
            if not self._bands:
                return Decision(None, Refusal.NO_MATCH)
            decision = self._method.decide(sample, Attempt(self._chance_per_look, self._people, memory))
            if decision.key is None:
                return decision
            enrolled = self._bands[decision.key]
        if enrolled & ~carried or self._required & ~enrolled:
            return replace(decision, key=None, refusal=Refusal.MISSING_BAND)
        return decision


class Presentation:
    """One hand at the door: up to MAX_LOOKS frames that share one stranger's chance.

    >>> from handid import Gallery, extract_palm
    >>> from handid.synthetic import Hand, palm_crops
    >>> gallery = Gallery()
    >>> gallery.add("resident", [extract_palm(*palm_crops(Hand(1)))])
    >>> presentation = gallery.presentation()
    >>> while not presentation.spent:
    ...     decision = presentation.offer(extract_palm(*palm_crops(Hand(1), 1)))
    ...     if decision.key is not None:
    ...         break
    >>> decision.key
    'resident'
    """

    def __init__(self, gallery: Gallery) -> None:
        self._gallery = gallery
        self._memory: dict[str, Any] = {}
        self._looks = 0

    @property
    def spent(self) -> bool:
        """Whether it has had its MAX_LOOKS frames. One more raises RuntimeError.

        >>> from handid import Gallery
        >>> Gallery().presentation().spent
        False
        """
        return self._looks >= MAX_LOOKS

    def offer(self, sample: Sample) -> Decision:
        """Decide on this frame, with what the earlier ones showed.

        >>> from handid import Gallery, extract_palm
        >>> from handid.synthetic import Hand, palm_crops
        >>> print(Gallery().presentation().offer(extract_palm(*palm_crops(Hand(1)))).refusal)
        no_match
        """
        if self.spent:
            raise RuntimeError(f"a presentation takes at most {MAX_LOOKS} frames")
        self._looks += 1
        return self._gallery._decide(sample, self._memory)


def _band_bits(bands: Iterable[Band]) -> int:
    return sum(1 << BANDS.index(band) for band in set(bands))


def _check_sample(sample: object) -> None:
    if not isinstance(sample, Sample):
        raise TypeError(f"expected a sample from extract or extract_palm, not {type(sample).__name__}")
