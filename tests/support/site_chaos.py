"""Random changes at three running doors, among mishaps, and the checks on what is left afterwards."""

import random
import shutil
from collections import Counter
from contextlib import ExitStack, suppress

from msgspec.structs import replace

from palmlock.access.model import Group, Person, Removal
from palmlock.errors import UserError
from palmlock.operations.sharing import SiteRecord, unsent
from palmlock.simulation.postgres import LocalPostgres
from palmlock.site.server.address import parse_address
from support.postgres import Cable
from support.site_processes import DoorProcess, operations_at, stopped_door, until

NAMES = ("Front", "Back", "Side")
GROUPS = ("Staff", "Cleaners", "Managers")


class Chaos:
    """`upheaval` is "crash", "failover" or "restore". `whole` doors are real daemons, and enrol hands."""

    def __init__(self, folder, seed, upheaval="crash", whole=False):
        self.random, self.upheaval, self.whole = random.Random(seed), upheaval, whole
        self.doors = {name: DoorProcess(folder / name, whole) for name in NAMES}
        self.fate = random.Random(seed)  # apart, so that the mishaps do not depend on timing
        self.counts = Counter()
        self.added, self.removed, self.maybe_removed = set(), set(), set()
        self.suspended, self.members, self.hands = set(), set(), {}
        self.seen = {name: set() for name in NAMES}
        self.gone = {name: set() for name in NAMES}
        self._server_is_up = True

    def run(self, steps):
        with ExitStack() as self._stack:
            self._set_up()
            for step in range(steps):
                if step == steps // 3 and self.upheaval == "restore":
                    self._server_up()
                    self.server.run("pg_dump", "--no-sync", "-Fc", "-f", "dump", self.database)
                if step == 2 * steps // 3:
                    getattr(self, f"_{self.upheaval}")()
                if self.fate.random() < 0.25:
                    self._mishap()
                self._change(step)
            self._calm()
            self._check()
        return dict(self.counts)

    def _set_up(self):
        self.server = self._stack.enter_context(LocalPostgres(durable=self.whole))
        url = self.server.new_database()
        self.database, self.servers = url.rpartition("/")[2], [self.server]
        if self.upheaval == "failover":
            self._add_standby()
        self.cables = {name: [Cable(server.port) for server in self.servers] for name in NAMES}
        ports = {name: ",".join(str(cable.port) for cable in self.cables[name]) for name in NAMES}
        hosts = ",".join(f"127.0.0.1:{cable.port}" for cable in self.cables["Front"])
        with operations_at(self.doors["Front"].folder) as ops:
            ops.site.create(parse_address(url.replace(f"127.0.0.1:{self.server.port}", hosts)), "Front")
            invitations = {name: ops.site.invite(name) for name in NAMES[1:]}
            for group in GROUPS:
                ops.groups.add(group, doors=NAMES)
        for name, text in invitations.items():
            with operations_at(self.doors[name].folder) as ops:
                ops.site.join(text.replace(f'"{ports["Front"]}"', f'"{ports[name]}"'))
        for name, door in self.doors.items():
            for cable in self.cables[name]:
                self._stack.callback(cable.close)
            self._stack.callback(door.kill)
            door.start()

    def _add_standby(self):
        standby = LocalPostgres()
        self._stack.callback(shutil.rmtree, standby.folder)
        self.server.run("pg_basebackup", "--write-recovery-conf", "--checkpoint=fast", "-D", standby.data)
        self._stack.callback(standby.stop)
        standby.start()
        self.servers.append(standby)
        with self.server.superuser() as primary:
            primary.execute("ALTER SYSTEM SET synchronous_standby_names = '*'")
            primary.execute("SELECT pg_reload_conf()")
            query = "SELECT FROM pg_stat_replication WHERE sync_state = 'sync'"
            until(lambda: primary.execute(query).fetchall(), "the standby to be synchronous")

    def _crash(self):
        self.server.stop()
        self._server_is_up = False
        self.counts["server crashes"] += 1

    def _server_up(self):
        if not self._server_is_up:
            self.server.start()
            self._server_is_up = True

    def _failover(self):
        self._crash()
        self.server, self._server_is_up = self.servers[1], True
        self.server.run("pg_ctl", "promote", "-D", self.server.data)
        self.counts["failovers"] += 1

    def _restore(self):
        self._server_up()
        self.server.run("dropdb", "--force", self.database)
        self.server.run("pg_restore", "--create", "-d", "postgres", "dump")
        self.counts["restores"] += 1

    def _mishap(self):
        name = self.fate.choice(NAMES)
        mishap = self.fate.choice(["cut links", "killed doors", "crash", "mend", "mend", "mend"])
        if mishap == "cut links":
            for cable in self.cables[name]:
                cable.cut()
        elif mishap == "killed doors":
            self.doors[name].kill()
            self.doors[name].start()
        elif mishap == "crash":
            return self._crash() if self._server_is_up else self._server_up()
        else:
            self._server_up()
            for cable in self.cables[name]:
                cable.mend()
            return None
        self.counts[mishap] += 1
        return None

    def _change(self, step):
        name = self.random.choice(NAMES)
        ops = self.doors[name].ops
        people = self._look(name)
        person = self.random.choice(sorted(people, key=people.get)) if people else None
        kinds = ["add", "add", "remove", "suspend", "resume", "group", "rename", "lockdown"]
        kind = self.random.choice(kinds + ["enrol"] * self.whole) if person else "add"
        try:
            match kind:
                case "add":
                    self.added.add(ops.staff.add(f"Resident {step}").id)
                case "enrol":
                    from support.stored_door import samples

                    enrolled = ops.hands.enrol(None, samples(100 + step))
                    self.added.add(enrolled.person_id)
                    self.hands[enrolled.hand] = enrolled.person_id
                case "remove":
                    self.maybe_removed.add(person)
                    ops.people.remove(person, confirmed=True)
                    self.removed.add(person)
                case "suspend":
                    ops.people.update(person, suspended=True, confirmed=True)
                    self.suspended.add(person)
                case "resume":
                    self.suspended.discard(person)
                    ops.people.update(person, suspended=False)
                case "group":
                    group = self.random.choice(GROUPS)
                    ops.staff.change([person], join=[group], confirmed=True)
                    self.members.add((person, group))
                case "rename":
                    ops.people.update(person, new_name=f"Renamed {step}")
                case "lockdown":
                    self.random.choice([ops.modes.lock_down, ops.modes.end_lockdown])()
            self.counts["acknowledged"] += 1
        except UserError as error:
            assert "failed to do that" not in str(error)
            self.counts["refused"] += 1

    def _look(self, name):
        people = {person.id: person.name for person in self.doors[name].ops.people.list()}
        assert not self.gone[name] & people.keys(), f"somebody removed has returned at {name}"
        self.gone[name] |= self.seen[name] - people.keys()
        self.seen[name] |= people.keys()
        return people

    def _calm(self):
        """Nothing is ordered to sync: the running doors must come into step by themselves."""
        self._server_up()
        for cable in (cable for cables in self.cables.values() for cable in cables):
            cable.mend()

        def in_step():
            states = [door.ops.site.status() for door in self.doors.values()]
            names = [sorted(self._look(name).items()) for name in NAMES]
            settled = all(not each.unsent and all(door.up_to_date for door in each.doors) for each in states)
            hands = [sum(person.hands for person in door.ops.people.list()) for door in self.doors.values()]
            return settled and names[0] == names[1] == names[2] and len(set(hands)) == 1

        until(in_step, "the doors to agree", patience=120)
        for door in self.doors.values():
            with suppress(UserError):
                door.kill()

    def _check(self):
        copies = []
        for door in self.doors.values():
            with stopped_door(door.folder) as context, self.server.superuser(self.database) as server:
                store, directory = context.store, context.store.directory
                assert not unsent(store)
                copies.append({r.id: replace(r, revision=0) for r in directory if isinstance(r, SiteRecord)})
                assert store.samples.hands() == directory.hands.keys()
                faults = context.site.sync().faults  # for the last second's log entries
                assert faults.keys() <= ({"site_went_back"} if self.upheaval == "restore" else set()), faults
                logged = server.execute(
                    "SELECT uid FROM palmlock.log WHERE door = %s", [directory.local.door]
                )
                assert sorted(uid for (uid,) in logged) == sorted(
                    entry.uid for _, entry in store.audit.read(limit=-1)
                )
        assert copies[0] == copies[1] == copies[2]
        people = directory.of(Person)
        assert all(isinstance(directory.get(person), Removal) for person in self.removed)
        assert self.added - self.maybe_removed <= people.keys()
        assert all(people[person].suspended for person in self.suspended & people.keys())
        for person, group in self.members:
            assert person not in people or directory.named(Group, group).id in people[person].groups
        assert all(hand in directory.hands for hand, person in self.hands.items() if person in people)
        self.counts["removals"] = len(self.removed)
