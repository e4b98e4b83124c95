"""Damaged and outsized input for each parser in support/parsers.py, under caps on time and memory."""

import argparse
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from itertools import chain
from operator import methodcaller
from pathlib import Path

from palmlock.parsing.tables import MAX_LINE
from palmlock.parsing.workbooks import MAX_ELEMENTS, MAX_STYLE_ELEMENTS, MAX_UNPACKED
from support.parsers import as_bytes, parsers, with_part

CPU_SECONDS_EACH = 30
ADDRESS_SPACE = 3 * 2**30
FILLERS = [*' \n",;[1a\u0301', "a,", "a\n", "a.", "a;1\n", "(", '"\n']
SLOW = {"staff XLSX": 10, "images": 5, "calendars": 10}  # These get this many times fewer cases.


class Overdue(BaseException):
    """Not an Exception, so that no parser takes it for a damaged file."""


def overdue(*_):
    raise Overdue(f"over {CPU_SECONDS_EACH} s")


def floods(name, parser):
    """The most that may reach the parser, of one piece over and over: alone, and inside a sound example."""
    sound = parser.examples[0]
    if name == "staff XLSX":
        sheet, styles = "xl/worksheets/sheet1.xml", "xl/styles.xml"
        for part, end, piece in (
            (sheet, "</sheetData>", '<row><c t="n"><v>1</v></c></row>'),
            (sheet, "</sheetData>", '<row r="3"/>'),
            (sheet, "</row>", "<c/>"),
            (sheet, "</worksheet>", "<a/>"),
            (styles, "</cellXfs>", "<xf/>"),
        ):
            most = (MAX_UNPACKED - 2**16) // len(piece)
            allowed = (MAX_STYLE_ELEMENTS if part == styles else MAX_ELEMENTS) // piece.count("<") - 1000
            for count in (most, allowed):
                yield with_part(sound, part, methodcaller("replace", end, piece * count + end, 1))
    elif isinstance(sound, str):
        yield "".join(f"key{number} = 1\n" for number in range(parser.limit // 16))
        for filler in FILLERS:
            flood = filler * ((parser.limit - len(as_bytes(sound))) // len(as_bytes(filler)))
            middle = len(sound) * 3 // 4
            yield from (flood, sound[:middle] + flood + sound[middle:])
            if parser.limit > 4 * 2**20:  # as much again, in lines that each pass
                line = flood[: MAX_LINE - 2] + "\n"
                yield sound + "\n" + line * (parser.limit // len(as_bytes(line)) - 1)


def fuzz(name, parser, cases):
    """Prints each kind of failure once, and returns their number."""
    outcomes, failures, slowest, began = Counter(), {}, 0.0, time.process_time()
    for case in cases:
        started = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_EACH)
        try:
            outcomes[parser.accepts(case)] += 1
        except (Exception, Overdue) as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
            failures.setdefault(where, f"{error!s:.100}: {case[:600]!a:.600}")
        signal.setitimer(signal.ITIMER_PROF, 0)
        slowest = max(slowest, time.process_time() - started)
    print(
        f"{name}: {outcomes[True]:,} read, {outcomes[False]:,} refused; "
        f"{time.process_time() - began:.0f} s, the slowest {slowest:.2f} s",
        *(f"  FAILED with {where}, {example}" for where, example in failures.items()),
        sep="\n",
        flush=True,
    )
    return len(failures)


def main(folder):
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("names", nargs="*", help="only these parsers")
    options.add_argument("--cases", type=int, default=50_000)
    options.add_argument("--seed", type=int, default=0)
    chosen, failures = options.parse_args(), 0
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    signal.signal(signal.SIGPROF, overdue)
    for name in chosen.names or parsers(folder):
        parser = parsers(folder)[name]
        damaged = parser.cases(chosen.cases // SLOW.get(name, 1), chosen.seed)
        failures += fuzz(name, parser, chain(damaged, floods(name, parser)))
    sys.exit(bool(failures))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
