from datetime import date

from msgspec.structs import replace

from palmlock.access.alike import once_per_rights
from palmlock.access.model import Person
from palmlock.access.times import Boundary, Hours


def test_people_share_an_answer_only_if_all_their_rights_are_equal():
    plain, day = Person(id="a", name="A"), Boundary(date(2027, 3, 3), "UTC")
    rights = {"groups": ("g",), "admin": True, "suspended": True, "starts": day, "expires": day}
    others = [replace(plain, **{name: value}) for name, value in rights.items()]
    others.append(replace(plain, hours=Hours(((0, 60, 120),), "UTC")))
    first_alike = once_per_rights(lambda person: person)
    assert [first_alike(each) for each in (plain, *others)] == [plain, *others]
    assert first_alike(Person(id="b", name="B")) is plain
