"""The size of a store of many hands, and the time to load, back up and restore it.

Run as: store_scale.py [HANDS ...]. A few synthetic hands are stored over and over. Their samples are about 5%
smaller than real ones, so paired-hands are stored instead if PALMLOCK_HAND_LISTS names the folder of lists.
"""

import multiprocessing
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

COMMAND = Path(sys.executable).with_name("palmlock")
SAMPLES_EACH = 4


def row(what, wall, cpu, megabytes=None):
    memory = "" if megabytes is None else f"{megabytes:8.0f} MB"
    print(f"  {what:34}{wall * 1000:9.0f} ms{cpu * 1000:9.0f} ms of CPU{memory}", flush=True)


def timed(action, *arguments):
    wall, cpu = time.perf_counter(), time.process_time()
    action(*arguments)
    return time.perf_counter() - wall, time.process_time() - cpu


def captures(seed, count=SAMPLES_EACH):
    from handid.synthetic import Hand, Pose, render

    return [render(Hand(seed), Pose.random(take), seed=take) for take in range(count)]


def samples_of(seed):
    import handid

    return [handid.extract(frames.ir, frames.visible) for frames in captures(seed)]


def stock_of_hands():
    """The first is synthetic, so that a capture of it can be shown."""
    if not (lists := os.environ.get("PALMLOCK_HAND_LISTS")):
        return [samples_of(seed) for seed in range(9)]
    from support.real_hands import HandList

    images = os.environ.get("HAND_CACHE", Path.home() / ".cache/hand-images")
    real = HandList.read(lists, images, "paired-hands").enrolled().values()
    return [samples_of(0), *(list(islice(cycle(samples), SAMPLES_EACH)) for samples in real)]


def fill(folder, hands):
    import handid
    from palmlock.access.draft import Draft
    from palmlock.access.model import EnrolledHand, Person, new_id
    from palmlock.store import Location, Store
    from palmlock.store.audit import LogEntry
    from palmlock.store.samples import Codes, enrolled_with

    gallery = handid.Gallery()
    stock = stock_of_hands()
    known, *stock = [
        ([s.to_bytes(compact=True) for s in hand], [gallery.encode(s) for s in hand]) for hand in stock
    ]
    with Store.open(Location(folder / "door")) as store, store.database.transaction():
        draft = Draft(store.directory)
        for number in range(hands):
            samples, codes = stock[number % len(stock)] if number else known
            person = Person(
                id=new_id(),
                name=f"Resident {number}",
                groups=(draft.before.local.door,),
                enrolled=time.time(),
            )
            hand = EnrolledHand(
                id=new_id(), person=person.id, number=1, bands=("ir", "visible"), samples=len(samples)
            )
            draft.put(person)
            draft.put(hand)
            store.samples.add(hand.id, enrolled_with(samples, time.time()))
            store.samples.cache(hand.id, Codes("default", gallery.coder, codes))
        store.commit(draft.written.values())
        entry = LogEntry(time.time(), True, "unlocked", None, person.name, person.id, "hand", 14.2, 7.1)
        store.audit.append([entry] * 100_000, keep=100_000)
    (folder / "door/settings.toml").touch()
    (folder / "passphrase").write_text("correct horse battery")


def time_running_door(folder):
    import handid
    from palmlock.clock import SystemClock
    from palmlock.operations import Operations
    from palmlock.operations.context import DoorContext
    from palmlock.store import Location, Store

    handid.warm_up()
    with Store.open(Location(folder / "door")) as store:
        context = DoorContext.of(store, None, SystemClock())
        ops = Operations.at(context, "benchmark")
        loading = timed(context.gallery.load)
        row(
            "load the gallery (process's peak)",
            *loading,
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
        )
        newcomers = [samples_of(seed) for seed in range(100, 105)]
        for what, times in {
            "enrol a person": [timed(ops.hands.enrol, str(n), hand) for n, hand in enumerate(newcomers)],
            "write an audit entry": [timed(ops.log.note, "locked") for _ in range(9)],
        }.items():
            row(what, *map(statistics.median, zip(*times, strict=True)))


def time_command(folder, line, data="door"):
    started = time.perf_counter()
    environment = os.environ | {"PALMLOCK_DATA": str(folder / data)}
    process = subprocess.Popen(
        [COMMAND, *line.split()],
        cwd=folder,
        env=environment,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    complaint = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, (line, complaint)
    row(
        line.split()[0],
        time.perf_counter() - started,
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def apart(job, *arguments):
    """In a process of its own, since a command started from a large process reports that one's memory."""
    process = multiprocessing.Process(target=job, args=arguments)
    process.start()
    process.join()
    assert process.exitcode == 0


def measure(folder, hands):
    apart(fill, folder, hands - 5)  # leaves room for the newcomers
    print(
        f"{hands:,} hands, a full log: {(folder / 'door/palmlock.db').stat().st_size / 1e6:.0f} MB",
        flush=True,
    )
    apart(time_running_door, folder)
    time_command(folder, "backup FILE --passphrase-file passphrase")
    (folder / "door/palmlock.db").unlink()
    time_command(folder, "restore FILE --passphrase-file passphrase", data="card")


if __name__ == "__main__":
    for size in sys.argv[1:] or ["1000"]:
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), int(size))
