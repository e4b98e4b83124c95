"""The parsers of outside input, each with sound examples, and seeded ways to damage those.

A parser passes if it gives a result or its own error, with a message of a readable length. None connects.
"""

import io
import json
import random
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import openpyxl
from PIL import Image
from psycopg.conninfo import make_conninfo

from palmlock import images
from palmlock.access.cards import CardNumber
from palmlock.access.pins import clean_pin
from palmlock.commissioning.boot import boot_lines, unit_additions
from palmlock.door.keypad import Keypad
from palmlock.errors import UserError
from palmlock.fronts.cli.evaluate.listing import MAX_LIST_MIB, parse_list
from palmlock.fronts.mqtt.commands import CommandGate, Ignored
from palmlock.hardware.osdp.key import parse_key
from palmlock.operations.groups.holidays import public_holidays
from palmlock.parsing import dates, tables
from palmlock.parsing.hours import parse_hours
from palmlock.parsing.names import parse_names
from palmlock.parsing.staff_file import read_staff_file
from palmlock.settings import loading
from palmlock.simulation.expectations import Expectation
from palmlock.site.membership import Invitation
from palmlock.site.server import address
from palmlock.text import clean_name

ZONE = "Europe/Madrid"
NOW = datetime(2027, 3, 3, 10, tzinfo=ZoneInfo(ZONE))
LONGEST_MESSAGE = 2500
MIB = 2**20
PIECES = [
    *" \t\n\r\0,;:|/\\-+.#*=%@?&'\"[]{}()<>_~\ufeff\u2028\u202e\u00a0\u0301\u0130\u00b2\u0663\uff19\udcff",
    *(
        "",
        "0",
        "00",
        "1",
        "12",
        "24",
        "31",
        "60",
        "99",
        "1899",
        "9999",
        "2958465",
        "-1",
        "9" * 30,
        "9" * 5000,
    ),
    *(
        "1e999",
        "nan",
        "inf",
        "null",
        "true",
        "[]",
        "{}",
        '""',
        "\\u0000",
        "\\ud800",
        "\\n",
        "%00",
        "%ff",
        "0x",
    ),
    *("am", "pm", "Z", "+23:59", "noon", "midnight", "mon", "today", "none", "Name", "sep=", "x" * 2000),
]
_WORD = re.compile(r"\d+|[^\W\d]+|.", re.DOTALL)


def mutated(text, rng):
    """One to three words or marks are replaced, added, repeated or moved."""
    words = _WORD.findall(text) or [""]
    for _ in range(rng.choice([1, 1, 2, 3])):
        at, piece = rng.randrange(len(words)), rng.choice(PIECES)
        words[at] = rng.choice(
            [piece, piece, words[at] + piece, rng.choice(words), words[at] * 2, piece[:9] * 100, ""]
        )
    return "".join(words)


def as_bytes(text):
    return text.encode(errors="surrogateescape")


def spliced(data, rng):
    at = rng.randrange(min(len(data), rng.choice([64, 512, len(data)])))
    return data[:at] + rng.randbytes(rng.randint(0, 4)) + data[at + rng.choice([0, 1, 2, 4, len(data)]) :]


def mutated_workbook(data, rng):
    """Mostly a sound archive around one damaged part, since a checksum stops any other damage at once."""
    if rng.random() < 0.1:
        return spliced(data, rng)
    part = rng.choice(["xl/worksheets/sheet1.xml"] * 4 + ["xl/workbook.xml", "xl/styles.xml"])

    def inside_one_value(xml):
        found = rng.choice(list(re.finditer(r'(?<=>)[^<>]+|(?<==")[^"]+', xml)))
        return xml[: found.start()] + mutated(found[0], rng) + xml[found.end() :]

    return with_part(data, part, inside_one_value)


def with_part(workbook, name, change):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new,
    ):
        for part in old.namelist():
            new.writestr(part, as_bytes(change(old.read(part).decode())) if part == name else old.read(part))
    return packed.getvalue()


@dataclass
class Parser:
    read: Callable
    examples: list
    limit: int = MIB  # bytes that may reach it
    error: type = UserError
    damage: Callable = mutated

    def cases(self, count, seed=0):
        rng = random.Random(seed)
        return (self.damage(rng.choice(self.examples), rng) for _ in range(count))

    def accepts(self, case):
        try:
            self.read(case)
        except self.error as error:
            assert 0 < len(str(error)) <= LONGEST_MESSAGE, "the message is empty or endless"
            return False
        return True


def _hours(text):
    hours = parse_hours(text, ZONE)
    hours.include(NOW.timestamp())
    assert parse_hours(str(hours), ZONE).within(hours)


def _boundary(text):
    if boundary := dates.parse_boundary(text, NOW, ZONE):
        assert boundary.as_start() <= boundary.as_end()
        assert dates.parse_boundary(str(boundary), NOW, ZONE) == boundary


def _card(text):
    card = CardNumber.parse(text)
    assert CardNumber.parse(str(card)) == CardNumber.from_wire(card.wire, card.bits) == card


def _keys(text):
    keypad = Keypad()
    for entry in filter(None, (keypad.press(key, 0.0) for key in as_bytes(text))):
        assert entry.pin.isascii() and entry.pin.isdigit()


def _name(text):
    name = clean_name(text)
    assert clean_name(name.encode().decode()) == name


def _staff(data):
    assert all(row.name for row in read_staff_file(data).rows)


def _evaluation_list(text):
    assert all(entry.hand and entry.files for entry in parse_list(text, Path(), Path("list.csv")))


def _broker_command(text):
    command = CommandGate(0.0, may_open=True).admit(as_bytes(text), retained=False, now=100.0)
    assert command.action.startswith("LOCK") or 90 <= command.sent <= 102


def _server(server):
    with address.parameters(server) as options:
        make_conninfo(**options)
        assert address.is_local(server) or options["sslmode"] == "verify-full"


def _invitation(text):
    invitation = Invitation.read(text)
    _server(invitation.membership.server)
    assert address.described(invitation.membership.server) and invitation.membership.server.options["user"]
    assert Invitation.read(invitation.text()) == invitation


STAFF = [
    ["Employee ID", "Name", "Department", "Start date", "End date", "Access hours", "Status", "Consent date"],
    [7, "Resident A", "Staff", date(2027, 3, 15), datetime(2027, 12, 31, 17), "mon-fri 8-18", "Active", None],
    ["008", "Resident B", "Staff;Cleaners", "15/03/2027", 46500.5, None, "Left", "1-Mar-27"],
]
INVITATION = {
    "palmlock_invitation": 1,
    "name": "Back",
    "membership": {
        "site": "a" * 32,
        "door": "b" * 32,
        "secret": "A" * 43 + "=",
        "server": {
            "options": {"host": "site.example", "dbname": "palmlock", "user": "door", "password": "x"}
        },
    },
    "removed": ["c" * 32],
}
OPTIONAL_SETTINGS = """
[store]
time_zone = "Europe/Madrid"
key_file = "/etc/palmlock/key"
[backup]
folder = "/media/backups"
passphrase_file = "/etc/palmlock/passphrase"
[console]
enabled = true
address = "127.0.0.1"
host_names = ["door.example"]
[mqtt]
enabled = true
door_id = "front"
host = "broker.example"
topic_prefix = "palmlock"
[osdp]
connected_to = "reader"
device = "/dev/ttyAMA0"
baud = 9600
"""
MOMENTS = [
    "2027-03-15",
    "Mon 15 March 2027 at 5:30 pm",
    "15.3.2027",
    "2027-10-31T02:30:00+01:00",
    "tomorrow 9am",
]


def workbook():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in STAFF:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def _pictures():
    grey = np.add.outer(np.arange(40), np.arange(48)).astype(np.uint8)
    for kind in images.FORMATS:
        for picture in (Image.fromarray(grey), Image.fromarray(grey).convert("RGB")):
            picture.save(file := io.BytesIO(), kind)
            yield file.getvalue()


@cache
def parsers(folder):
    """`folder` is for those that read a file."""

    def saved(data):
        (folder / "input").write_bytes(data)
        return folder / "input"

    def settings(text):
        loaded = loading.load_settings(saved(as_bytes(text)))
        lines = boot_lines(loaded.pins) + unit_additions(loaded)
        assert all(line.isprintable() for line in lines), "a value has broken out of its line"

    def image(data):
        assert images.read_image(saved(data)).dtype == np.uint8

    rigs = [file.read_text() for file in sorted((Path(__file__).parents[2] / "config").glob("*.toml"))]
    staff = ["\n".join(mark.join(f'"{cell or ""}"' for cell in row) for row in STAFF) for mark in ",;\t"]
    hours = ["mon-fri 8-18", "mon,wed 9-12,14-18; sat all day", "fri 10pm to 6:30am including holidays"]
    commands = ['{"action": "UNLOCK", "sent": 99.5}', '{"action": "STAND_OPEN", "minutes": 30, "sent": 99}']
    urls = [
        "postgresql://a:b@one.example:5433,[::1]/site?sslmode=require",
        "host=localhost dbname=site user=a",
    ]
    return {
        "hours": Parser(_hours, hours),
        "dates": Parser(_boundary, MOMENTS),
        "moments": Parser(lambda text: dates.parse_moment(text, NOW, end_of_day=True), [*MOMENTS, "2h ago"]),
        "instants": Parser(
            lambda text: dates.parse_instant(text, NOW, ZONE), ["17:00", MOMENTS[1], MOMENTS[3]]
        ),
        "lengths": Parser(dates.parse_length, ["45min", "1 hour 30 minutes", "1,5h"]),
        "calendars": Parser(lambda text: public_holidays(text, [2027]), ["GB-ENG", "us", "de_by"]),
        "a name": Parser(_name, ["Resident A", "Ré 甲 O'Neil"]),
        "cards": Parser(_card, ["12:34567", "37/12:34567", "56/0x04A1B2C3D4E5F6"]),
        "PINs": Parser(clean_pin, ["480213"]),
        "keypad": Parser(_keys, ["417*480213#", "417\x7f480213\r"]),
        "OSDP keys": Parser(parse_key, ["9c:1f:5e:77:a2:d0:4b:38:e6:c3:10:8b:f4:59:2d:6a"]),
        "expectations": Parser(Expectation.parse, ["unlocked:Resident A", "denied"]),
        "MQTT commands": Parser(_broker_command, commands, error=Ignored),
        "site addresses": Parser(lambda text: _server(address.parse_address(text)), urls),
        "invitations": Parser(_invitation, [json.dumps(INVITATION)], 7 * MIB),
        "settings": Parser(settings, [OPTIONAL_SETTINGS, re.sub("#.*", "", rigs[0])], loading.MAX_BYTES),
        "lists of names": Parser(
            lambda text: parse_names(as_bytes(text)),
            ['Name\nA\n"B, C"\n', "A\r\nB", staff[1]],
            tables.MAX_BYTES,
        ),
        "staff CSV": Parser(lambda text: _staff(as_bytes(text)), staff, tables.MAX_BYTES),
        "staff XLSX": Parser(_staff, [workbook()], damage=mutated_workbook),
        "evaluation lists": Parser(
            _evaluation_list,
            ['title\nhand,role,ir\na,enroll,1.png\n"b, c",probe,3.png\n'],
            MAX_LIST_MIB * MIB,
        ),
        "images": Parser(image, list(_pictures()), damage=spliced),
    }
