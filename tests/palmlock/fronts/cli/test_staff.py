import json

import pytest


@pytest.fixture
def staff(palmlock, tmp_path, monkeypatch):
    monkeypatch.setenv("PALMLOCK_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("palmlock.clock.SystemClock.synchronised", lambda self: True)
    (file := tmp_path / "staff.csv").write_text(
        "Staff no;Name\n01;Resident A\n02;Résident B\n", encoding="utf-8"
    )
    return file


def names(palmlock):
    return [person["name"] for person in palmlock("users", "list", "--json").json]


def test_an_import_previews_and_needs_a_yes(palmlock, staff):
    assert "new      Resident A: at any time" in palmlock("users", "import", staff, "--dry-run").out
    unconfirmed = palmlock("users", "import", staff)
    assert (unconfirmed.code, "Add --yes" in unconfirmed.err, names(palmlock)) == (2, True, [])
    assert palmlock("users", "import", staff, "--yes").out.endswith(
        "Imported: 2 new, 0 changed, 0 unchanged, 0 left.\n"
    )
    exported = staff.with_name("exported.csv")
    exported.write_text(palmlock("users", "list", "--csv").out, encoding="utf-8")
    assert palmlock("users", "import", exported, "--json").json["unchanged"] == 2
    staff.write_text("Staff no,Name,End\n1,Resident A,31/31/2027\n")
    assert palmlock("users", "import", staff, "--yes").refused("row 2: expiry date")
    staff.write_text("Staff no,Name\n1,Resident A\n")
    assert "left     Résident B: keeps their access" in palmlock("users", "import", staff, "--yes").out


def test_a_group_with_hours_says_when_they_limit_nobody(palmlock, staff, monkeypatch):
    palmlock("users", "import", staff, "--yes")
    assert palmlock("groups", "add", "Cleaners", "--hours", "").refused("empty")
    palmlock("groups", "add", "Cleaners", "--hours", "mon-fri 18-21")
    joined = palmlock("users", "group", "resident a", "cleaners")
    assert (joined.code, "do not limit Resident A" in joined.err) == (0, True)
    assert "now mon-fri 18:00-21:00" in palmlock("users", "group", "resident a", "cleaners", "--only").out
    assert palmlock("groups", "grant", "Cleaners", "--hours", "sat 9-12").refused("Resident A: was mon-fri")
    palmlock("holidays", "add", "2027-03-03")
    assert (
        palmlock("users", "why", "Resident A", "--at", "2027-03-03 19:00", "--json").json["barred"]
        == "holiday"
    )

    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    monkeypatch.setattr("click.confirm", lambda *_, **__: True)
    assert palmlock("users", "group", "Résident B", "Cleaners", "--json").json["groups"] == ["Cleaners"]
    assert "Changed 2 people" in palmlock("users", "change", "--in", "Cleaners", "--suspend").out


def test_a_command_on_a_stopped_door_erases_a_past_visitor(palmlock, staff, monkeypatch):
    assert palmlock("users", "visitor", "Guest", "--expires", "2001-01-01 10:00").refused("has passed")
    assert "visitor" in palmlock("users", "visitor", "Guest", "--expires", "2100-01-01 10:00").out
    assert palmlock("users", "queue", "--without-hand", "--json").json == ["Guest"]
    monkeypatch.setattr("palmlock.clock.SystemClock.wall", lambda self: 4.2e9)
    assert names(palmlock) == palmlock("users", "queue", "--json").json == []


def test_consent_export_and_forgetting(palmlock, staff):
    palmlock("users", "import", staff, "--yes")
    assert "Signature" in palmlock("users", "notice").out
    assert "Consent: 2020-05-01" in palmlock("users", "consent", "Resident A", "1 May 2020").out
    copy = staff.with_name("copy.json")
    palmlock("users", "export", "Resident A", copy)
    assert (json.loads(copy.read_bytes())["person"]["employee_number"], copy.stat().st_mode & 0o77) == (
        "01",
        0,
    )
    assert palmlock("users", "export", "Resident A", copy).refused("exists")
    assert palmlock("users", "forget", "Resident A").refused("--yes")
    palmlock("users", "forget", "Resident A", "--yes")
    assert "Resident A" not in palmlock("log", "--json").out
