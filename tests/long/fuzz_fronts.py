"""Damaged API bodies, forms and queries, sent in this process to the console of a simulated door.

Each must get an answer or a refusal, never a crash, and the door's lists must still work afterwards.
"""

import argparse
import json
import os
import random
import signal
import sys
import tempfile
import traceback
from collections import Counter
from pathlib import Path
from urllib.parse import parse_qsl, urlencode

import msgspec

from palmlock.access.operators import Role
from palmlock.fronts.api.description import served
from palmlock.fronts.console.app import create_app
from palmlock.fronts.console.password import hash_password
from palmlock.settings.console import ConsoleSettings
from palmlock.simulation.door import Simulation
from support.console import PASSWORD, Visitor
from support.parsers import PIECES, mutated

CPU_SECONDS_EACH = 10  # Its signal ends the process.
CASES_A_DOOR = 500  # Then a new door, since the cases remove its people.
NUMBERS = [0, 1, 2, -1, 10**6, 2**63 - 1, 2**63, -(2**63), 10**30]
# A sound value for each argument or field whose name holds one of these words.
SOUND = {
    ("hours",): "mon-fri 8-18",
    ("starts", "expires", "day", "through", "since", "until", "at", "when", "consent"): "2027-03-15 11:00",
    ("day", "through"): "2027-03-15",
    ("group", "groups", "join", "leave", "in_group"): "Staff",
    ("person", "people", "words", "search"): "Resident A",
    ("into",): "Resident B",
    ("schedule",): "Days",
    ("calendar",): "GB-ENG",
    ("length",): "45min",
    ("number", "card"): "12:34567",
    ("pin",): "480213",
    ("door", "doors"): "this door",
}
# These end the login, or only hash a password again and again.
SPARED = ("/logout", "/password", "/backup", "/operators", "/tokens")


def text_for(name, rng):
    fitting = [text for names, text in SOUND.items() if name in names]
    sound = rng.choice(fitting or [f"New {rng.randrange(99)}"])
    return rng.choice([sound, sound, sound, mutated(sound, rng), rng.choice(PIECES)])


def value_for(name, kind, rng):
    """Of the right type, so that it gets past the decoder."""
    match kind:
        case msgspec.inspect.UnionType(types=kinds):
            return value_for(name, rng.choice(kinds), rng)
        case msgspec.inspect.StructType(fields=fields):
            chosen = (field for field in fields if field.required or rng.random() < 0.4)
            return {field.name: value_for(field.name, field.type, rng) for field in chosen}
        case msgspec.inspect.CollectionType(item_type=item):
            return [value_for(name, item, rng) for _ in range(rng.randrange(3))]
        case msgspec.inspect.LiteralType(values=values):
            return rng.choice(values)
        case msgspec.inspect.StrType():
            return text_for(name, rng)
        case msgspec.inspect.BoolType():
            return rng.random() < 0.6
        case msgspec.inspect.IntType():
            return rng.choice(NUMBERS)
        case msgspec.inspect.FloatType():
            return rng.choice([0, -1, -1e300])  # A longer `wait` would take real time.
    return None


class Fronts:
    def __init__(self, door):
        ops = door.operations
        ops.console.set_password_hash(hash_password(PASSWORD))
        ops.schedules.set("Days", "mon-fri 8-18")
        ops.groups.add("Staff", schedule="Days")
        ops.holidays.add("2027-03-15")
        for name in ("Resident A", "Resident B"):
            ops.staff.add(name, groups=["Staff"])
        self.bearer = {"Authorization": f"Bearer {ops.tokens.add('Fuzz', Role.MANAGER).secret}"}
        app = create_app(ConsoleSettings(), door.context, lambda: 0.0)
        app.testing = True  # so that a crash comes through
        self.owner = Visitor(app.test_client())
        self.owner.log_in()
        self.pages = ["/"]
        for page in self.pages:
            links = (link for link in self.owner.open(page).links if link.startswith("/"))
            self.pages += sorted({link for link in links if link not in self.pages})
        self.last = ""

    def call(self, rng):
        name, operation = rng.choice(list(served().items()))
        body = json.dumps(value_for("", msgspec.inspect.type_info(operation.arguments), rng))
        body = mutated(body, rng) if rng.random() < 0.1 and "wait" not in body else body
        return self._post(f"/api/v1/{name}", body, self.bearer)

    def submit(self, rng):
        page = self.owner.open(rng.choice(self.pages))
        forms = [form for form in page.all_forms if not form[0].startswith(SPARED)]
        if not forms:
            return self.call(rng)
        action, fields = rng.choice(forms)
        unfilled = [tag["name"] for _, tag in page.tags if "name" in tag and tag["name"] not in fields]
        fields = fields | {name: text_for(name, rng) for name in unfilled if rng.random() < 0.6}
        query = self._damaged(fields, rng)
        if "token" not in fields:
            return self._get(f"{action.partition('?')[0] or '/'}?{query}")
        return self._post(action, query, {"Content-Type": "application/x-www-form-urlencoded"})

    def browse(self, rng):
        path, _, query = rng.choice(self.pages).partition("?")
        fields = dict(parse_qsl(query)) | {rng.choice(["page", "before", "after", "person", "search"]): "1"}
        return self._get(f"{path}?{self._damaged(fields, rng)}")

    def _damaged(self, fields, rng):
        def changed(name, text):
            if name == "token" or (text and rng.random() < 0.7):
                return text
            return rng.choice([text_for(name, rng), mutated(text, rng), str(rng.choice(NUMBERS))])

        return urlencode(
            {name: changed(name, text) for name, text in fields.items()}, errors="surrogateescape"
        )

    def _get(self, address):
        self.last = address
        return self.owner.client.get(address, follow_redirects=True)

    def _post(self, address, body, headers):
        self.last = f"{address} {body}"
        data = body.encode(errors="surrogateescape")
        return self.owner.client.post(address, data=data, headers=headers, follow_redirects=True)


def main(folder):
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--doors", type=int, default=20)
    options.add_argument("--seed", type=int, default=0)
    chosen = options.parse_args()
    rng, statuses, failures = random.Random(chosen.seed), Counter(), {}
    for number in range(chosen.doors):
        with Simulation(folder / str(number)) as door:
            fronts = Fronts(door)
            for _ in range(CASES_A_DOOR):
                signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS_EACH)
                try:
                    answer = rng.choice([fronts.call, fronts.call, fronts.submit, fronts.browse])(rng)
                    assert answer.get_data() is not None and answer.status_code < 500, answer.text[:200]
                    statuses[answer.status_code] += 1
                except Exception as error:
                    places = (each for each in traceback.extract_tb(error.__traceback__))
                    *_, place = (each for each in places if "site-packages" not in each.filename)
                    where = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}"
                    failures.setdefault(where, f"{error!s:.100}: {fronts.last!a:.400}")
            signal.setitimer(signal.ITIMER_PROF, 0)
            door.context.store.check()
            assert all(
                fronts.owner.client.get(page).status_code == 200 for page in ("/people", "/log", "/report")
            )
    print("API and console, answers by status:", dict(sorted(statuses.items())))
    for where, example in failures.items():
        print(f"  FAILED with {where}, {example}")
    sys.exit(bool(failures))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["PALMLOCK_DATA"] = f"{scratch}/data"
        main(Path(scratch))
