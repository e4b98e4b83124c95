"""Breaks each safety guard in a copy of the source, to see a test fail. Run as: guards.py [WORD]."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
RULES, PRESENTATIONS = "door", "daemon/test_presentations.py"
GUARDS_TEST, APPROVALS = "daemon/test_guards.py", "daemon/test_approvals.py"
IDENTITY, DAMAGE = "operations/test_identity.py", "store/test_damage.py"
THINGS, LIGHT = "daemon/test_things_in_view.py", "daemon/test_real_light.py"
LOOKOUT, CAMERA_PROCESS = "hardware/imaging/lookout.py", "hardware/test_camera_process.py"
READER, PANEL = "hardware/osdp/test_reader.py", "hardware/osdp/test_panel.py"
REFEREE = "door/test_rules.py"
ROLES, FORMS = "operations/test_roles.py", "fronts/console/test_forms.py"
NO_ROOM = "store/test_no_room.py"
PROPERTY = "test_no_unearned_rights.py"

# What is guarded: the file, the guard, what takes its place, and the tests that must notice.
GUARDS = {
    "rule 1: a stale match": ("door/machine.py", "now - seen_at > FRESH_SECONDS", "False", RULES),
    "rule 1: a barred person": ("door/machine.py", "if match.barred or (", "if (", RULES),
    "rule 1: a late command": ("daemon/loop.py", "if now <= item.expires:", "if True:", "daemon"),
    "rule 1: relock on stopping": ("door/machine.py", '*self.lock.relock("stopping", now), ', "", RULES),
    "rule 1: a stale card": ("door/with_reader.py", "now - shown.seen_at > FRESH_SECONDS", "False", RULES),
    "rule 1: a stale first factor": ("door/with_reader.py", "> SECOND_FACTOR_SECONDS", "> 99", REFEREE),
    "rule 1: a removed first factor": (
        "door/with_reader.py",
        "self._judged(both, hand.credential, other.credential)",
        "replace(both, barred=None)",
        REFEREE,
    ),
    "rule 1: a replayed OSDP session": ("hardware/osdp/line.py", "ctypes.memmove(", "slice(", READER),
    "rule 1: a card that waited in the reader": (
        "hardware/osdp/reader.py",
        " or now - self._heard_at >= SILENT_SECONDS",
        "",
        READER,
    ),
    "guessing PINs": ("door/with_reader.py", "self._wrong_pins >= WRONG_PINS", "False", REFEREE),
    "a read that the panel did not fetch": (
        "hardware/osdp/panel.py",
        "now >= self._withdraw_at or ",
        "",
        PANEL,
    ),
    "the last good nightly backup": (
        "backup/rotation.py",
        "if lost:",
        "if False:",
        "operations/test_nightly.py",
    ),
    "rule 2: the relay's backstop": ("daemon/loop.py", "+ BACKSTOP_SECONDS", "+ 3600", "daemon"),
    "rule 2: cameras hold no pin": (
        "hardware/cameras/process.py",
        "pass_fds=handles,",
        "close_fds=False, preexec_fn=lambda: [os.set_inheritable(each, True) for each in handles],",
        CAMERA_PROCESS,
    ),
    "rule 2: cameras keep a light off": (
        "hardware/imaging/optics.py",
        "            lamp.off()",
        "            pass",
        "hardware/test_imager.py",
    ),
    "a dimmed frame with bands": (
        "hardware/imaging/optics.py",
        "if even and covered",
        "if covered",
        "hardware/test_imager.py",
    ),
    "rule 3: a hand that stays": (LOOKOUT, "if stays and hand.showed_palm:", "if False:", THINGS),
    "rule 3: a hand that stays long": (
        "hardware/imaging/lingering.py",
        "if self.recognised and reason is None:",
        "if False:",
        THINGS,
    ),
    "rule 3: a hand at the start": (
        LOOKOUT,
        "LingeringHand(new_cells(hands), None, self._clock.now())",
        "None",
        THINGS,
    ),
    "rule 3: a hand beside another": (LOOKOUT, "(earlier.cells if earlier else False)", "False", THINGS),
    "rule 3: a hand out of sight": (LOOKOUT, "hand.note_unseen(pulse, now)", "pass", LIGHT),
    "rule 3: a hand and a missed flash": (
        "hardware/imaging/sight.py",
        "return not self._glow_is_plain",
        "return True",
        LIGHT,
    ),
    "rule 3: one outcome each": (
        "door/machine.py",
        "self._presentation = None\n            if presentation.purpose",
        "if presentation.purpose",
        RULES,
    ),
    "rule 4: a share for each look": (
        "../../pipeline/handid/gallery.py",
        "stranger_chance / MAX_LOOKS",
        "stranger_chance",
        "../handid/test_gallery.py",
    ),
    "rule 4: an adapted sample needs an original": (
        "../../pipeline/handid/methods/default/search.py",
        "if key not in self.index.originals:",
        "if True:",
        "../handid/test_adaptation.py",
    ),
    "rule 4: a poor template's handicap": (
        "../../pipeline/handid/palm/elastic.py",
        "return _HANDICAP *",
        "return 0 *",
        "../handid/palm/test_elastic.py",
    ),
    "adapting: only a hand that was let in": (
        "daemon/adapter.py",
        "if let_in and ",
        "if ",
        "daemon/test_adapting.py",
    ),
    "a grainy print": (
        "../../pipeline/handid/liveness.py",
        "return each and ",
        "return ",
        "../handid/test_gallery.py",
    ),
    "rule 4: the proving try": ("daemon/recogniser.py", "/ (len(self._gallery) + 1)", "", GUARDS_TEST),
    "rule 5: shape alone": (
        "operations/gallery.py",
        "not hand.shape_only and ",
        "",
        "operations/test_hands.py",
    ),
    "rule 5: both bands": (
        "operations/gallery.py",
        " and self.bands.issubset(hand.bands)",
        "",
        "operations/test_hands.py",
    ),
    "rule 5: a spoof is final": (
        "daemon/recogniser.py",
        " or decision.refusal is not Refusal.NO_MATCH",
        "",
        GUARDS_TEST,
    ),
    "rule 6: a miss counts": ("door/machine.py", "yield from self.lockout.fail(now)", "pass", RULES),
    "rule 6: a leaf causes no lockout": (
        "daemon/capture.py",
        "self._lookalikes.note_refusal(self._missed)",
        "pass",
        "daemon/test_lookalikes.py",
    ),
    "rule 7: the way out": (
        "door/machine.py",
        "if active:\n                    yield from self.lock.unlock",
        "if active and not self.lockout.active:\n                    yield from self.lock.unlock",
        RULES,
    ),
    "rule 8: no network by default": (
        "fronts/serving.py",
        "if getattr(settings, name).enabled:",
        "if True:",
        GUARDS_TEST,
    ),
    "rule 8: no kept frames": (
        "daemon/viewfinder.py",
        "elif not self._watched():",
        "elif False:",
        PRESENTATIONS,
    ),
    "rule 9: a changed purpose": (
        "door/machine.py",
        "if presentation.purpose is self._examination().purpose:",
        "if True:",
        RULES,
    ),
    "rule 10: a blind door": (
        "daemon/status.py",
        "CAMERA in door.faults or ",
        "",
        GUARDS_TEST,
    ),
    "rule 10: a hand's dead LEDs": ("daemon/light_file.py", "if record != self._record:", "if False:", LIGHT),
    "rule 11: revoking at once": (
        "operations/call.py",
        "urgent = bool(change.written)",
        "urgent = False",
        DAMAGE,
    ),
    "rule 11: the reserve": ("store/store.py", "self._take_over(local.door, stored)", "pass", DAMAGE),
    "enrolment: the button at start-up": (
        "daemon/loop.py",
        "too_early = not self._ready",
        "too_early = False",
        GUARDS_TEST,
    ),
    "enrolment: only an admin approves": ("door/machine.py", " and not match.admin", " and False", RULES),
    "enrolment: an approval ends": (
        "door/enrolment.py",
        "not self._approvals.stands(self._approval)",
        "False",
        APPROVALS,
    ),
    "enrolment: checked when stored": (
        "operations/enrolling.py",
        "if approval and not",
        "if False and not",
        APPROVALS,
    ),
    "enrolment: failures end a batch": ("door/enrolment.py", ">= BATCH_FAILURES", "< 0", APPROVALS),
    "identity: a second hand": (
        "operations/enrolling.py",
        "if hands and not enrollee.second_hand:",
        "if False:",
        PROPERTY,
    ),
    "identity: a join's limits": (
        "operations/groups/people.py",
        "if not narrows(",
        "if False and narrows(",
        IDENTITY,
    ),
    "identity: the last admin": (
        "operations/call.py",
        "if change.questions and not confirmed:",
        "if False:",
        IDENTITY,
    ),
    "identity: a store that has gone": (
        "store/opening.py",
        "elif _has_had_people(location):",
        "elif False:",
        DAMAGE,
    ),
    "no room: the door keeps its id": ("store/opening.py", "owner.door if", "new_id() if", NO_ROOM),
    "no room: writes are refused": ("store/migrations/postponed.py", "only = ON", "only = OFF", NO_ROOM),
    "no room: a rollback": ("store/downgrade.py", " and not _awaits_a_change(location, key)", "", NO_ROOM),
    "backups: another door's admins": ("backup/report.py", "foreign and person.admin", "False", "backup"),
    "backups: another door's hands": ("backup/report.py", " and not foreign", "", "backup"),
    "backups: the removed stay out": (
        "backup/restoring.py",
        "each.final and not include_removed",
        "False",
        PROPERTY,
    ),
    "backups: a better one is kept": (
        "operations/groups/backups.py",
        "if lost:",
        "if False:",
        "backup/test_superseding.py",
    ),
    "console: an operation's role": (
        "operations/call.py",
        "permissions.require(self.role, operation.role)",
        "pass",
        ROLES,
    ),
    "console: a lesser role's change": (
        "operations/permissions.py",
        "if role.covers(Role.MANAGER):",
        "if True:",
        ROLES,
    ),
    "console: an enroller and an admin": (
        "operations/permissions.py",
        "if enrollee.admin or (person and person.admin):",
        "if False:",
        ROLES,
    ),
    "console: an enroller and the first hand": ("operations/permissions.py", "if first:", "if False:", ROLES),
    "console: another's password": (
        "operations/groups/console.py",
        "if present != (",
        "if False and (",
        ROLES,
    ),
    "console: secrets in a backup": ("backup/export.py", "not isinstance(each, SecretRecord)", "True", ROLES),
    "console: a wrong token": (
        "operations/groups/tokens.py",
        "token.digest == digest",
        "True",
        "fronts/console/test_api.py",
    ),
    "console: a form sent twice": (
        "fronts/console/outcomes.py",
        "if claim and not found:",
        "if False:",
        FORMS,
    ),
    "console: a yes to another question": (
        "fronts/console/pages/confirm.py",
        "str(needed) != question.text",
        "False",
        FORMS,
    ),
    "a site: a removal beats a change": (
        "access/merging.py",
        "if isinstance(theirs, Removal) else ours",
        "if isinstance(theirs, Removal) else theirs",
        "access/test_merging.py",
    ),
    "a site: the narrower of two changes": (
        "access/merging.py",
        "keep = not narrows(",
        "keep = narrows(",
        "access/test_merging.py",
    ),
    "a site: widening while cut off": (
        "operations/call.py",
        "not sharing.holds_alone(change)",
        "False",
        "site/test_sharing.py::test_cut_off_it_takes_only_what_narrows_or_enrols_and_sends_that_later",
    ),
    "a site: a replayed command": ("site/commands.py", " or number in used", "", "site/test_commands.py"),
    "a site: a late command": (
        "site/commands.py",
        "now - made > CHALLENGE_SECONDS or ",
        "",
        "site/test_commands.py",
    ),
    "a site: an edited row": (
        "site/replica.py",
        "self.unreadable.add(key)\n            self._faults.add(faults.TAMPERED)",
        "pass",
        "site/test_distrust.py",
    ),
    "a site: a copied card": (
        "site/server/schema.sql",
        "doors.visits >= count AND",
        "false AND",
        "site/test_distrust.py::test_a_copied_card_is_noticed_and_still_takes_removals",
    ),
    "a site: TLS off loopback": (
        "site/server/address.py",
        "elif is_local(address):",
        "elif True:",
        "site/test_joining.py::test_a_server_off_loopback_is_always_verified",
    ),
    "a site: joining widens nothing": (
        "site/joining.py",
        "if not is_as_limited(there, here):",
        "if False:",
        "site/test_joining.py",
    ),
}


def noticed(copy, file, guard, broken, tests):
    path = copy / "device/palmlock" / file
    source = path.read_text()
    assert guard in source, f"{file} no longer has {guard!r}: bring this table up to date"
    path.write_text(source.replace(guard, broken))
    places = os.pathsep.join(str(copy / name) for name in ("device", "pipeline"))
    run = subprocess.run(
        [
            sys.executable,
            "-m",
            "pytest",
            "-xq",
            "--hypothesis-profile=unshrunk",
            ROOT / "tests/palmlock" / tests,
        ],
        env=os.environ | {"PYTHONPATH": places, "PYTHONDONTWRITEBYTECODE": "1"},
        cwd=ROOT,
        capture_output=True,
    )
    path.write_text(source)
    return run.returncode == 1  # Any other status is a copy that did not even run.


def main(word):
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("device", "pipeline"):
            shutil.copytree(ROOT / name, Path(scratch, name))
        missed = 0
        for name in (name for name in GUARDS if word in name):
            caught = noticed(Path(scratch), *GUARDS[name])
            missed += not caught
            print(f"{'caught' if caught else 'MISSED':8}{name}", flush=True)
    sys.exit(1 if missed else 0)


if __name__ == "__main__":
    main("".join(sys.argv[1:]))
