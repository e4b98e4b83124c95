"""The relay, the lights, the status LED and the buzzer."""

import math
import threading
from collections.abc import Sequence
from itertools import accumulate, product
from typing import Any

from palmlock.clock import Clock

_BURST_SECONDS = 0.5  # on-time that may be spent at once, ahead of the duty limit
_LEAD = 0.0001  # seconds, so that the first edge is waited for like the others
# Of a blink's length: by how much its edges may differ in lateness. On the simulated rig, this much took 2%
# off the median score of 40 hands of paired-hands.
_UNEVENNESS = 0.08


class Output:
    """A pin that is on only until a deadline. It is claimed at its off level, in one step."""

    def __init__(self, pin: Any, clock: Clock) -> None:
        self._pin = pin
        self._clock = clock
        self._lock = threading.RLock()
        self._until = 0.0
        self._closed = False
        self.is_on = False
        self.changed_at = clock.now()
        pin.output_with_state(False)

    def on(self, at_most: float) -> None:
        with self._lock:
            if not self._closed:
                self._until = self._clock.now() + at_most
                self._switch(True)

    def off(self) -> None:
        with self._lock:
            if not self._closed:
                self._switch(False)

    def tick(self, now: float) -> None:
        if self.is_on:
            with self._lock:
                if now >= self._until:
                    self.off()

    def close(self) -> None:
        """Off for good, whatever a thread that is still running asks for."""
        with self._lock:
            self.off()
            self._closed = True

    def _switch(self, on: bool) -> None:
        self._pin.state = on
        if on != self.is_on:
            self.is_on, self.changed_at = on, self._clock.now()


class Light(Output):
    """Over any span of time it is on for at most `duty` of it, plus one burst and one flash."""

    def __init__(self, pin: Any, clock: Clock, *, max_on: float, duty: float = 1.0) -> None:
        super().__init__(pin, clock)
        self._max_on = max_on
        self._duty = duty
        self._credit = _BURST_SECONDS

    def rested_at(self) -> float:
        """The earliest moment for the next flash."""
        return self.changed_at - min(self._credit, 0.0) / self._duty

    def flash(self) -> float:
        """Switch on as soon as the duty limit allows, and return that moment."""
        self._rest()
        self.on(at_most=self._max_on)
        return self._clock.now()

    def blink(self, cycle: float, share: float, until: float) -> tuple[float, float, bool]:
        """Shine for `share` of each `cycle`, up to the moment `until`, and end off.

        Returns from when and until when that pattern held, and whether every edge came on time.
        """
        self._rest()
        began = self._clock.now() + _LEAD
        cycles = math.ceil((until - began) / cycle)
        lateness = []
        try:
            for number, on in product(range(cycles), (True, False)):
                self._clock.await_moment(edge := began + (number + share * (not on)) * cycle)
                self.on(at_most=self._max_on) if on else self.off()
                lateness.append(self._clock.now() - edge)
        finally:
            self.off()
        spread = max(lateness, default=math.inf) - min(lateness, default=0.0)
        return began, began + cycles * cycle, spread <= _UNEVENNESS * share * cycle

    def _rest(self) -> None:
        self.off()
        if (rest := self.rested_at() - self._clock.now()) > 0:
            self._clock.sleep(rest)

    def _switch(self, on: bool) -> None:
        if on != self.is_on:
            elapsed = self._clock.now() - self.changed_at
            self._credit = min(self._credit + elapsed * (self._duty - self.is_on), _BURST_SECONDS)
        super()._switch(on)


class Blinker(Output):
    """Plays patterns of alternating on and off times, in seconds, starting with on."""

    def __init__(self, pin: Any, clock: Clock) -> None:
        super().__init__(pin, clock)
        self._once: tuple[float, tuple[float, ...]] = (0.0, ())
        self._looped: tuple[float, tuple[float, ...]] = (0.0, ())

    def play(self, steps: Sequence[float]) -> None:
        """Play once, in place of whatever is playing."""
        self._once = (self._clock.now(), tuple(accumulate(steps)))
        self.tick(self._clock.now())

    def loop(self, steps: Sequence[float]) -> None:
        """Repeat whenever nothing else plays. No steps is off, and one step is steadily on."""
        if (ends := tuple(accumulate(steps))) != self._looped[1]:
            self._looped = (self._clock.now(), ends)
            self.tick(self._clock.now())

    def tick(self, now: float) -> None:
        began, ends = self._once
        elapsed = now - began
        if not ends or elapsed >= ends[-1]:
            began, ends = self._looped
            elapsed = (now - began) % ends[-1] if ends else 0.0
        wanted = bool(ends) and sum(end <= elapsed for end in ends) % 2 == 0
        if wanted and not self.is_on:
            self.on(at_most=math.inf)
        elif self.is_on and not wanted:
            self.off()
