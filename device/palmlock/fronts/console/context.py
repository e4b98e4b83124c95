"""What the pages share while a request is served."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from flask import current_app, g, redirect, request, url_for
from werkzeug import Response

from palmlock.access.operators import Operator
from palmlock.fronts.console.outcomes import Outcomes
from palmlock.fronts.console.sessions import Notice, Sessions
from palmlock.fronts.console.throttle import Throttle
from palmlock.fronts.console.wording import sentence
from palmlock.operations import Operations, all_operations, permissions
from palmlock.operations.context import DoorContext
from palmlock.operations.groups.console import Account
from palmlock.settings.console import ConsoleSettings

_OWN_PATH = re.compile(r"/(?![/\\])[!-~]{0,2000}")  # Browsers read // and /\ as the start of another host.


@dataclass(frozen=True)
class Console:
    settings: ConsoleSettings
    context: DoorContext
    sessions: Sessions
    throttle: Throttle
    outcomes: Outcomes


def console() -> Console:
    return current_app.extensions["console"]


def operations() -> Operations:
    """Those of whoever is logged in."""
    if "operations" not in g:
        g.operations = Operations.at(console().context, actor(g.session.account), g.session.account.role)
    return g.operations


def gatekeeper(account: Account | None = None) -> Operations:
    """The console's own, for checking and logging a login."""
    return Operations.at(console().context, actor(account))


def actor(account: Account | None) -> str:
    """How the log names them. While there is only the owner, the address says it all."""
    place = f"console {request.remote_addr}"
    return f"{account.name} ({place})" if account and has_operators() else place


def has_operators() -> bool:
    return bool(console().context.store.directory.of(Operator))


def may(operation: str | None) -> bool:
    """Whether to offer it. The operation itself does the refusing."""
    return operation is None or g.session.account.role.covers(all_operations()[operation].role)


def require(operation: str) -> None:
    """For a page that is only a form for this operation."""
    permissions.require(g.session.account.role, all_operations()[operation].role, "this page")


def is_polled() -> bool:
    """A page left open asks for its live parts, with or without anyone there."""
    return "X-Palmlock-Live" in request.headers or request.endpoint == "door.live"


def own_path(typed: str | None) -> str:
    """A place on this console to send the browser to."""
    return typed if typed and _OWN_PATH.fullmatch(typed) else url_for("door.index")


def this_page(**changed: object) -> str:
    query = urlencode(request.args.to_dict(flat=False) | changed, doseq=True)
    return quote(request.path) + (query and f"?{query}")


def page_number(name: str = "page") -> int:
    return request.args.get(name, 1, type=int)


def attachment(name: str, pieces: Iterator[str]) -> Response:
    """A CSV or JSON file. Its first piece is made at once, so that a refusal comes before the download."""
    is_csv = name.endswith(".csv")
    first = "\N{ZERO WIDTH NO-BREAK SPACE}" * is_csv + next(pieces)  # The mark makes Excel read UTF-8.
    headers = {"Content-Disposition": f"attachment; filename={name}"}
    return Response(
        chain([first], pieces), mimetype="text/csv" if is_csv else "application/json", headers=headers
    )


def form_page() -> str:
    """The page that held the form which is being handled."""
    return g.get("form_page") or own_path(request.form.get("back"))


def done(notice: str | None, endpoint: str | None = None, *, result: object = None, **query: Any) -> Response:
    """Ends a form's request. The next page, by default the form's own, says what happened."""
    tone = "good"
    if warnings := operations().warnings:
        tone, notice = "warn", f"{notice or 'Done.'} Note that {'; '.join(warnings)}."
    return tell(Notice(tone, notice, result), url_for(endpoint, **query) if endpoint else form_page())


def not_done(problem: object) -> Response:
    return tell(Notice("bad", f"Not done: {problem}"), form_page())


def tell(notice: Notice, url: str) -> Response:
    g.told = g.session.notices[urlsplit(url).path] = notice
    return redirect(url, 303)


def complain(problem: object) -> None:
    """Shows a problem on the page that is being made."""
    g.notice = Notice("bad", f"{sentence(problem).rstrip('.')}.")
