"""`operators`, `tokens`, `report` and `console openapi`."""

import csv
import io

import pytest

from support.console import PASSWORD


@pytest.fixture
def password(tmp_path):
    (tmp_path / "password").write_text(PASSWORD + "\n")
    return "--password-file", tmp_path / "password"


def test_operators_are_added_changed_and_removed(palmlock, password):
    assert palmlock("operators", "add", "Front Desk", "--role", "boss", *password).refused("not a role")
    assert palmlock("operators", "add", "Front Desk", "--role", "Enroller", *password).code == 0
    assert palmlock("operators", "role", "front desk", "auditor").code == 0
    assert palmlock("operators", "password", "Front Desk", *password).code == 0
    (listed,) = palmlock("operators", "list", "--json").json
    assert (listed["name"], listed["role"], "password_hash" in listed) == ("Front Desk", "auditor", False)
    assert palmlock("operators", "remove", "Front Desk").code == 0
    assert palmlock("operators", "remove", "Front Desk").refused("no operator named")
    changes = [entry["event"] for entry in palmlock("report", "--json").json["changes"]]
    assert changes == ["operator_added", "operator_role_set", "operator_password_set", "operator_removed"]


def test_a_tokens_secret_is_printed_once(palmlock):
    secret = palmlock("tokens", "add", "Payroll", "--role", "auditor").out.strip()
    assert secret.startswith("palmlock_")
    for command in (("tokens", "list"), ("report",), ("log",)):
        assert "Payroll" in palmlock(*command).out
        assert secret not in palmlock(*command).out
    assert palmlock("tokens", "revoke", "Payroll").code == 0
    assert palmlock("tokens", "revoke", "Payroll").refused("no token named")
    assert "/api/v1/people.list" in palmlock("console", "openapi").json["paths"]


def test_the_report_lists_rights_and_their_last_change(palmlock, door):
    door.enrol("Resident A", 1)
    door.store.close()
    assert palmlock("users", "suspend", "Resident A", "--yes").code == 0
    (row,) = csv.DictReader(io.StringIO(palmlock("report", "--csv").out.removeprefix("\ufeff")))
    assert (row["Name"], row["Barred now"], row["Last change"]) == ("Resident A", "suspended", "suspended")
    assert row["By"].startswith("uid ")
    assert palmlock("report", "--since", "soon").refused("not a date")
