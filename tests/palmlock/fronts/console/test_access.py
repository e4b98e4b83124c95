"""Logins, sessions, and the checks in front of every page."""

import io

import pytest

from palmlock.access.operators import Role
from palmlock.errors import UserError
from palmlock.fronts.console.guard import MAX_BACKUP, MAX_FORM
from palmlock.fronts.console.password import hash_password, is_password
from palmlock.fronts.console.sessions import MAX_LIFE, MAX_SESSIONS, Sessions
from palmlock.operations.groups.console import Account
from palmlock.settings.loading import parse_settings
from support.console import PASSWORD, Page, Visitor


def routes(app, method):
    rules = [
        rule
        for rule in app.url_map.iter_rules()
        if method in rule.methods and not rule.endpoint.startswith(("static", "api."))
    ]
    return [
        rule.build({"form": "csv", "id": "x"}, append_unknown=False)[1]
        for rule in rules
        if rule.rule not in ("/login", "/logout")
    ]


def token(owner):
    return owner.open("/").forms["/unlock"][1]["token"]


def test_every_route_needs_a_login(app, stranger, door):
    for method in ("GET", "POST"):
        assert len(routes(app, method)) >= 10
        for path in routes(app, method):
            response = stranger.client.open(path, method=method)
            assert response.status_code == 401 or response.location.startswith("/login"), path
    assert door.relay_history == []


def test_there_is_no_default_password(door, stranger):
    door.operations.backups.reset()
    assert "palmlock console password" in stranger.open("/").text
    for guess in ("", "admin", PASSWORD):
        assert stranger.client.post("/login", data={"password": guess}).status_code == 401


def test_logins_and_failures_are_audited_with_their_address(door, stranger):
    assert stranger.log_in("not the password").status_code == 401
    assert not stranger.logged_in
    stranger.log_in()
    assert stranger.logged_in
    entries = [(entry.event, entry.actor) for entry in door.operations.log.read(limit=2)]
    assert entries == [("console_login_failed", "console 127.0.0.1"), ("console_login", "console 127.0.0.1")]


def test_after_five_guesses_even_the_right_password_waits(stranger, uptime):
    assert [stranger.log_in("a guess").status_code for _ in range(5)] == [401] * 5
    refused = stranger.log_in()
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "30")
    uptime.seconds += 30
    assert stranger.log_in().status_code == 200


def test_logging_out_ends_the_session_at_the_server(owner):
    cookie = owner.client.get_cookie("palmlock-0")
    assert (cookie.http_only, cookie.same_site) == (True, "Strict")
    owner.submit(owner.open("/"), "/logout")
    owner.client.set_cookie(cookie.key, cookie.value)
    assert not owner.logged_in


def test_a_page_left_open_does_not_keep_a_session_alive(owner, uptime):
    uptime.seconds += 29 * 60
    assert owner.logged_in
    uptime.seconds += 29 * 60
    assert owner.client.get("/live").status_code == 200
    uptime.seconds += 2 * 60
    assert owner.client.get("/live").status_code == 401


def test_sessions_are_bounded_in_age_and_number(uptime):
    sessions = Sessions(2 * MAX_LIFE, lambda: uptime.seconds)
    owner, other = Account.of_owner("hash"), Account("id", "Other", Role.AUDITOR, "hash")
    oldest = sessions.begin(owner)
    first, second, *_ = [sessions.begin(other) for _ in range(MAX_SESSIONS)]
    assert sessions.find(oldest.cookie, lambda _: owner) is oldest
    assert sessions.find(first.cookie, lambda _: other) is None
    assert sessions.find(second.cookie, lambda _: other) is second
    uptime.seconds += MAX_LIFE + 1
    assert sessions.find(second.cookie, lambda _: other) is None


def test_a_new_password_ends_every_other_session(app, owner, stranger):
    stranger.log_in()
    page, new = owner.open("/password"), "another long password"
    assert (
        "not the console password" in owner.submit(page, "/password", password="no", new=new, again=new).text
    )
    assert "differ" in owner.submit(page, "/password", password=PASSWORD, new=new, again=new + "!").text
    assert stranger.logged_in
    owner.submit(page, "/password", password=PASSWORD, new=new, again=new)
    assert owner.logged_in
    assert not stranger.logged_in
    assert Visitor(app.test_client()).log_in(new).status_code == 200


def test_every_form_needs_its_own_sessions_token(app, owner, stranger, door):
    stranger.log_in()
    for path in routes(app, "POST"):
        for data in ({}, {"token": "é"}, {"token": token(stranger)}):
            assert "from an earlier login" in owner.client.post(path, data=data, follow_redirects=True).text
    assert door.relay_history == []


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.example"},
        {"Origin": "http://localhost:8000"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_a_request_from_another_site_changes_nothing(owner, door, headers):
    assert owner.client.post("/unlock", data={"token": token(owner)}, headers=headers).status_code == 403
    assert owner.client.post("/login", data={"password": PASSWORD}, headers=headers).status_code == 403
    assert door.relay_history == []


def test_only_the_doors_own_names_are_served(stranger):
    for host in (
        "localhost:9000",
        "127.0.0.1",
        "[::1]:8470",
        "192.0.2.7:8470",
        "DOOR.example",
        "door.example.",
    ):
        assert stranger.client.get("/login", headers={"Host": host}).status_code == 200, host
    for host in ("other.example", "localhost.other.example", "127.0.0.1.other.example", "localhost:x", "["):
        assert stranger.client.get("/login", headers={"Host": host}).status_code == 400, host


def test_large_bodies_are_refused_unread(owner, stranger):
    def status(visitor, path, size):
        claim = {"CONTENT_LENGTH": str(size), "CONTENT_TYPE": "multipart/form-data; boundary=b"}
        return visitor.client.post(path, environ_overrides=claim).status_code

    assert status(stranger, "/login", MAX_FORM + 1) == 413
    assert status(stranger, "/backup/restore", MAX_FORM + 1) == 413
    assert status(owner, "/enrol/queue", MAX_FORM + 1) == 413
    assert status(owner, "/backup/restore", MAX_BACKUP + 1) == 413
    upload = (io.BytesIO(bytes(2 * MAX_FORM)), "large")
    page = owner.submit(owner.open("/backup"), "/backup/restore", file=upload, passphrase="passphrase")
    assert "Not done" in page.text


def test_pages_hold_nothing_inline_or_from_outside_and_are_never_cached(owner):
    for path in ("/", "/enrol", "/people", "/log", "/health", "/backup", "/password", "/login", "/missing"):
        response = owner.client.get(path)
        assert response.headers["Cache-Control"] == "no-store"
        assert "default-src 'none'" in response.headers["Content-Security-Policy"]
        assert "unsafe" not in response.headers["Content-Security-Policy"]
        assert "//" not in response.text
        for tag, attributes in Page(response.text).tags:
            assert "style" not in (tag, *attributes)
            assert tag != "script" or attributes["src"].startswith("/static/")


def test_a_password_is_the_same_however_it_was_typed():
    assert is_password(hash_password("cafe\u0301 password\r\n"), "caf\u00e9 password")
    for bad in ("short", " " * 20, "x" * 1001, "first line\nsecond line"):
        with pytest.raises(UserError, match="console password"):
            hash_password(bad)


def test_it_is_off_and_on_loopback_by_default_and_needs_tls_elsewhere():
    settings = parse_settings({}).console
    assert not settings.enabled
    assert settings.address == "127.0.0.1"
    for address in ("0.0.0.0", "::", "192.0.2.7"):
        with pytest.raises(UserError, match="TLS"):
            parse_settings({"console": {"address": address}})
        assert parse_settings({"console": {"address": address, "tls": True}}).console.tls


def test_a_damaged_store_keeps_the_password_and_tells_strangers_no_details(door, owner, stranger):
    database = door.context.store.location.database
    database.write_bytes(b"damaged" * 1000)
    door.advance(6)
    assert database.name in owner.open("/health").text
    assert "/unlock" in owner.open("/").forms
    assert database.name not in stranger.open("/health").text + stranger.log_in("a wrong password").text
    assert not stranger.logged_in
