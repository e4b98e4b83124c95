"""Malformed backups and control messages, for the quick tests and the long fuzz run alike."""

import io
import json

import msgspec
from hypothesis import strategies as st

from palmlock.backup.archive import Archive, write_archive
from palmlock.errors import UserError
from palmlock.fronts.control.messages import decode_request, encode_request
from palmlock.operations import all_operations
from palmlock.operations.call import Call
from palmlock.store.packing import pack, unpack
from support.stored_door import PASSPHRASE, sample

_EDGES = ["A", "", "mobile", "replace", "today", "\udcff", "\0", "0" * 32, "x" * 2000, 2**63, -1, 1, 1e300]
values = st.recursive(
    st.sampled_from(_EDGES) | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["readings", "place"]), inner)
    ),
    max_leaves=4,
)
_SOUND_CALLS = {
    "people.update": {"person": "A", "new_name": "A", "admin": True, "hours": "daily", "expires": "none"},
    "people.show": {"person": "A"},
    "people.join": {"person": "A", "into": "A"},
    "people.split": {"person": "A", "hand": 1, "new_name": "S", "confirmed": True},
    "queue.add": {"names": ["Q"]},
    "hands.enrol": {"person": "N", "samples": ["SAMPLE"], "method": None, "admin": False},
    "hands.identify": {"sample": "SAMPLE"},
    "hands.remove": {"person": "A", "hand": 1},
    "hands.unadapt": {"person": "A"},
    "log.read": {"person": "A", "events": ["x"], "since": "1d", "until": "today", "after": 0, "limit": 5},
    "backups.restore": {"file": {"place": 0}, "passphrase": PASSPHRASE, "mode": "merge"},
    "door.events": {"after": None, "wait": 0},
    "console.set_password_hash": {"hashed": "x"},
}


def mutated(draw, value):
    """The JSON value, with one part of it replaced or dropped."""
    if not value or not isinstance(value, dict | list) or draw(st.integers(0, 9)) == 9:
        return draw(values)
    value = value.copy()
    place = draw(st.sampled_from(list(value) if isinstance(value, dict) else range(len(value))))
    if draw(st.integers(0, 9)) == 9:
        del value[place]
    else:
        value[place] = mutated(draw, value[place])
    return value


def spliced(draw, data):
    at = draw(st.integers(0, len(data)))
    return data[:at] + draw(st.binary(max_size=6)) + data[at + draw(st.integers(0, 6)) :]


def check_forged_backup(draw, source, door):
    """A sound envelope around one unsound record is restored whole or not at all, and the door works on."""
    records = list(Archive(io.BytesIO(source), PASSPHRASE))
    which = draw(st.integers(0, len(records) - 1))
    parts = unpack(records[which])
    if part := draw(st.sampled_from([0, 0, *range(len(parts))])):
        parts[part] = draw(st.sampled_from([bytes, lambda data: pack([data])]))(spliced(draw, parts[part]))
    else:
        parts[0] = json.dumps(mutated(draw, json.loads(parts[0]))).encode()
    records[which] = pack(parts)
    forged = io.BytesIO()
    write_archive(forged, PASSPHRASE, "ab" * 16, records)
    door.ops.backups.reset()
    before = door.files()
    try:
        door.restore(forged.getvalue())
    except UserError as error:
        assert "backup is damaged" in str(error)
        assert door.files() == before
    json.dumps(
        msgspec.to_builtins([door.ops.people.list(), door.ops.log.read(), door.ops.door.status()]),
        allow_nan=False,
    )
    assert door.answer(9) is None


def check_control_message(draw, door):
    """Any line gets a JSON result or a message, and never upsets the store."""
    known = list(all_operations())
    operation = draw(st.sampled_from(list(_SOUND_CALLS)) | st.sampled_from(known))
    message = json.loads(encode_request(all_operations()[operation], _SOUND_CALLS.get(operation, {}))[0]) | {
        "sent": 1.0
    }
    how = draw(st.sampled_from(["arguments", "arguments", "envelope", "bytes"]))
    if how == "arguments":
        message["arguments"] = mutated(draw, message["arguments"])
    line = json.dumps(mutated(draw, message) if how == "envelope" else message).encode()
    reading = json.loads(encode_request(all_operations()[operation], {"sample": sample(5)})[0])["arguments"][
        "sample"
    ]
    line = line.replace(b'"SAMPLE"', json.dumps(reading).encode())
    try:
        _, asked, arguments = decode_request(spliced(draw, line) if how == "bytes" else line, [])
        result = Call(door.context, "fuzz").perform(asked, **arguments)
        assert msgspec.json.decode(msgspec.json.encode(result), type=asked.result) == result
    except UserError as error:
        assert "palmlock.db" not in str(error)
    door.store.check()
