"""A restore in two passes: the first reads the whole backup and changes nothing, the second applies it."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from palmlock.access.directory import Directory
from palmlock.access.draft import Draft
from palmlock.access.model import MAX_HANDS, MAX_SAMPLES
from palmlock.backup.archive import Archive
from palmlock.backup.contents import SavedSamples
from palmlock.backup.outcome import RestoreMode, RestoreReport
from palmlock.backup.reading import SavedDoor, read, survey
from palmlock.backup.report import changes_to_the_door, report_on
from palmlock.backup.restoring import Restoration
from palmlock.errors import UserError
from palmlock.operations.call import Call, Change, Previewed
from palmlock.operations.sharing import in_site
from palmlock.store import StoreError
from palmlock.store.forgetting import forgotten_ids, scrub
from palmlock.store.usage import write_usage
from palmlock.text import counted, some


class Restore:
    def __init__(self, call: Call, archive: Archive, mode: RestoreMode, include_removed: bool) -> None:
        self._call, self._store = call, call.store
        self._archive, self._mode, self._include_removed = archive, mode, include_removed
        self._surveyed = call.directory
        self._twins: dict[str, str] = {}
        self._lacking: dict[str, set[int]] = {}  # the numbers of saved samples that a hand here has lost

    def run(self, *, dry_run: bool, confirmed: bool) -> RestoreReport:
        saved = survey(self._archive, self._call.time.zone, self._compare)
        with suppress(Previewed), self._call.change(confirmed=confirmed) as change:
            report = self._plan(change, saved)
            if dry_run:
                raise Previewed
            if self._store.database.is_gone:
                change.preparations.append(self._store.recreate)
        if not dry_run:
            report.applied = True
            self._store.usage = saved.usage | self._store.usage
        return report

    def _compare(self, saved: SavedSamples) -> None:
        """Under two names, a hand would match both, and the door would refuse it."""
        if saved.hand in self._surveyed.hands:
            intact = [] if self._store.database.is_gone else self._store.samples_of(saved.hand)
            enrolled = {each.number for each in saved.samples if each.origin == "enrolled"}
            if lacking := enrolled - {each.number for each in intact}:
                self._lacking[saved.hand] = lacking
        if self._surveyed.hands and not self._surveyed.holder(saved.hand):
            from palmlock.backup.samples import load_sample

            for sample in saved.samples[:3]:
                with suppress(ValueError):
                    if twin := self._call.context.gallery.matcher.identify(load_sample(sample.data)).key:
                        self._twins[saved.hand] = twin
                        return

    def _plan(self, change: Change, saved: SavedDoor) -> RestoreReport:
        store, zone = self._store, self._call.time.zone
        if change.before.hands.keys() - self._surveyed.hands.keys():
            raise UserError("someone was enrolled while the backup was being read: run the restore again")
        restoration = Restoration(change, saved, self._twins, self._mode, self._include_removed)
        restoration.run()
        if len(change.after.hands) > MAX_HANDS:
            raise UserError(f"with this backup the door would hold more than {MAX_HANDS:,} hands")
        foreign = self._is_foreign(change.before, saved)
        report = report_on(restoration, zone, foreign=foreign)
        if report.removed_earlier and not (self._include_removed or in_site(store)):
            trial = Restoration(Draft(change.before), saved, self._twins, self._mode, include_removed=True)
            trial.run()
            back = (each for each in restoration.removed_earlier if each.id in trial.counterparts)
            report.recoverable = sorted(each.name for each in back)
        report.notes += self._repairs(change)
        if self._archive.header.version == 1 and any(
            each.hours or each.starts or each.expires for each in saved.directory.people.values()
        ):
            report.notes.append(f"the backup names no time zone, so its hours and dates are read in {zone}")
        entries = saved.log if self._mode != "merge" else []
        if entries and not store.database.is_gone:
            entries = store.past_damage(lambda: store.audit.lacking(saved.log))
        report.log_entries = len(entries)
        new = {
            key: saved.usage[key] for key in change.written if key in saved.usage and key not in store.usage
        }
        change.writes += [lambda: self._copy_samples(change), lambda: write_usage(store.database, new)]
        if entries:
            change.writes.append(lambda: store.audit.merge(entries, keep=store.log_entries))
        if forgotten := forgotten_ids(change.after):
            names = [person.name for key, person in saved.directory.people.items() if key in forgotten]
            change.writes.append(lambda: scrub(store, change.after, forgotten, names, saved.log))
        self._tell(change, report, foreign)
        return report

    def _is_foreign(self, here: Directory, saved: SavedDoor) -> bool:
        """Whether another door's backup is coming to one that is in use."""
        if self._mode == "merge":
            return here.local.commissioned
        if (
            not here.local.commissioned
            or self._store.missing
            or saved.directory.local.door == here.local.door
        ):
            return False
        # Format 1 names no door, and a new card has another id. The log shows whose past this door shares.
        with suppress(StoreError):
            return not (saved.log and self._store.audit.has(saved.log[-1]))
        return True

    def _repairs(self, change: Change) -> Iterator[str]:
        for key in self._lacking.keys() & change.after.hands.keys():
            hand = change.after.hands[key]  # Format 1 did not say how many samples a damaged hand had.
            samples = hand.samples or min(len(self._lacking[key]), MAX_SAMPLES)
            change.put(replace(hand, samples=samples), touch=True)  # so that it is coded again
            if holder := change.after.holder(key):
                yield f"hand {hand.number} of {holder.name} was damaged, and gets its samples back"

    def _copy_samples(self, change: Change) -> None:
        samples = self._store.samples
        for saved in read(self._archive, self._call.time.zone):
            if not isinstance(saved, SavedSamples) or saved.hand not in change.after.hands:
                continue
            if saved.hand not in change.before.hands:
                samples.add(saved.hand, saved.samples)
                for codes in saved.caches:
                    samples.cache(saved.hand, codes)
            elif lacking := self._lacking.get(saved.hand):
                samples.add(saved.hand, [each for each in saved.samples if each.number in lacking])

    def _tell(self, change: Change, report: RestoreReport, foreign: bool) -> None:
        weighty = [f"{each.person}: {each.change}." for each in report.changes if each.weighty]
        if foreign:
            weighty += [
                f"{each[0].upper()}{each[1:]}." for each in changes_to_the_door(change.before, change.after)
            ]
        if weighty or self._mode == "replace":
            change.questions.append(f"{some(weighty, separator=' ')} Make these changes?".lstrip())
        # On a blank card the backup's own log tells how each person came by their rights.
        if change.before.people or self._mode == "merge":
            for each in report.changes:
                person = change.after.people.get(each.id) or change.before.people[each.id]
                change.log("access_restored", person, each.change)
        lists = {"added": report.added, "kept": report.kept, "removed earlier": report.removed_earlier}
        counts = [
            f"{len(names)} {kind}" for kind, names in (lists | {"erased": report.erased}).items() if names
        ]
        counts += [counted(report.log_entries, "log entry", "log entries")] * bool(report.log_entries)
        change.log("restored", reason=f"{self._mode}: {', '.join(counts) or 'nobody'}")
