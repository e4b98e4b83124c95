"""Times every command, console page and API call, at doors with a full log. It exits 1 if one is too slow.

Commands are whole processes, with the door stopped and running. The running door is the real daemon on the
mock rig, and its console is reached over HTTP. Each page and call is timed as the first after a change.
"""

import argparse
import itertools
import json
import os
import re
import socket
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from pathlib import Path

from long.response_times import calls, commands, pages
from long.response_times.workplace import fill, name_of
from long.store_scale import apart
from palmlock.fronts.control.client import running_door
from palmlock.simulation.postgres import LocalPostgres
from support.console import over_http
from support.mock_service import Service

LIMIT_MS, WORST = 300, 10
# Every process starts with this. It stands for a clock that is set, and keeps `clock set` off this machine's.
KNOWN_CLOCK = """
from palmlock.clock import SystemClock
SystemClock._was_set, SystemClock.set_wall = True, lambda *_: None
"""


class Resident(str):
    """A name, with the ids that a page addresses them and their hand by."""

    id = hand = None


class Timer:
    """One door of one size. Each thing's figure is the least of its rounds."""

    def __init__(self, folder, size, options):
        self.figures = defaultdict(list)  # (front, line): [(wall, CPU)]
        self._folder, self._data, self._size, self._options = folder, folder / "door", size, options
        self._unused, self._labels, self._service = itertools.count(1), itertools.count(1), None
        self._rounds = itertools.count(1)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        (self._data / "settings.toml").write_text(f"[console]\nenabled = true\nport = {self._port}\n")

    def measure(self, place, lines_of, *further):
        self._place = place
        self._time("stopped door", lines_of(commands), self._command)
        with Service() as self._service:
            assert self._service.hears("READY=1"), self._service.errors()
            self._time("running door", [*lines_of(commands), *further], self._command)
            self._owner = pages.Owner(over_http(self._port))
            self._time("page", lines_of(pages), self._page)
            self._time("API", lines_of(calls), self._call)
        self._service = None

    def _time(self, front, lines, do):
        if not re.search(self._options.only, front):
            return
        for number in range(self._options.rounds):
            words = self._words()
            for line in lines:
                if line.runs and not (line.excuse and number):
                    self._wall = self._cpu = 0.0
                    do(line.text.format_map(words))
                    self.figures[front + self._place, line].append((1000 * self._wall, 1000 * self._cpu))

    def _command(self, line):
        with self._timed():
            self._cpu += commands.run(self._folder, line)

    def _page(self, line):
        self._change()
        self._owner.use(line, self._timed)

    def _call(self, line):
        self._change()
        with self._timed():
            calls.call(over_http(self._port).client, (self._folder / "token").read_text(), line)

    def _change(self):
        """It makes void whatever the door has worked out from its records."""
        running_door(self._data).people.update(name_of(0), employee_number=f"A{next(self._labels)}")

    @contextmanager
    def _timed(self):
        cpu, wall = self._doors_cpu(), time.perf_counter()
        yield
        self._wall += time.perf_counter() - wall
        self._cpu += self._doors_cpu() - cpu

    def _doors_cpu(self):
        if self._service is None:
            return 0.0
        self._service.order("usage")
        while (line := self._service.next_line()).startswith("relay"):
            pass
        return json.loads(line)["cpu"]

    def _words(self):
        label = next(self._labels)
        words = {letter: Resident(name_of(next(self._unused))) for letter in "abc"}
        words["waiting"] = Resident(name_of(self._size - 1))
        if self._service:
            ops = running_door(self._data)
            for resident in words.values():
                shown = ops.people.show(str(resident))
                resident.id, resident.hand = shown.id, next((hand.id for hand in shown.hand_details), None)
            groups = ops.groups.list()
            words["team"] = next(group.id for group in groups if group.name == "Team 7")
            words["door"] = next(group.id for group in groups if group.own)
        return words | {
            "new": f"N{label}",
            "number": label,
            "minute": f"{next(self._rounds):02}",
            "day": date.today() + timedelta(days=30 + label % 300),
            "soon": f"{datetime.now() + timedelta(hours=1):%Y-%m-%d %H:%M}",
        }


def measure(folder, size, options):
    apart(fill, folder, size)
    (folder / "sitecustomize.py").write_text(KNOWN_CLOCK)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.update(PALMLOCK_DATA=str(folder / "door"), PYTHONPATH=str(folder))
    timer = Timer(folder, size, options)
    timer.measure("", lambda front: front.ALONE, *commands.WHILE_RUNNING)
    if not options.no_site:
        with LocalPostgres() as server:
            commands.run(folder, f"site create {server.new_database()} --door Front")
            timer.measure(", site", lambda front: front.AT_A_SITE)
    return timer.figures


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", type=int, nargs="*", default=[100, 10_000], help="people, from 100")
    parser.add_argument("--rounds", type=int, choices=range(1, 4), default=2)
    parser.add_argument("--cpu", action="store_true", help="judge by CPU time, on a busy machine")
    parser.add_argument("--only", default="", help="a pattern for: stopped door, running door, page, API")
    parser.add_argument("--no-site", action="store_true", help="leave out what needs PostgreSQL")
    options, judged = parser.parse_args(), []
    if missing := [name for front in (commands, pages, calls) for name in front.left_out()]:
        sys.exit(f"add these to the lists: {', '.join(missing)}")
    for size in options.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(Path(scratch), size, options)
        print(f"\n{size:,} people: ms by the clock, and of CPU in the command and the door")
        for (front, line), rounds in figures.items():
            wall, cpu = map(min, zip(*rounds, strict=True))
            print(f"{wall:6.0f} {cpu:6.0f}  {front:19} {line.text}", f"({line.excuse})" * bool(line.excuse))
            if not line.excuse:
                judged.append((cpu if options.cpu else wall, size, front, line.text))
        sys.stdout.flush()
    print("\nNot run:")
    for front in (commands, pages, calls):
        for line in (*front.ALONE, *front.AT_A_SITE):
            if not line.runs:
                print(f"  {line.text} ({line.excuse})")
    misses = sum(ms > LIMIT_MS for ms, *_ in judged)
    print(f"\n{misses} of {len(judged)} are over {LIMIT_MS} ms. The slowest:")
    for ms, size, front, text in sorted(judged, reverse=True)[: misses + WORST]:
        print(f"{ms:6.0f}  {size:6,} people  {front:19} {text}")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
