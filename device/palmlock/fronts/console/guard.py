"""The checks that every request passes before a page sees it, and the headers on every answer."""

from collections.abc import Callable
from ipaddress import ip_address
from typing import TypeVar
from urllib.parse import urlsplit

from flask import abort, current_app, g, redirect, request, url_for
from werkzeug import Response
from werkzeug.exceptions import RequestEntityTooLarge

from palmlock.fronts.api.routes import is_for_api
from palmlock.fronts.console import forms
from palmlock.fronts.console.context import console, form_page, gatekeeper, is_polled, not_done, this_page
from palmlock.fronts.console.hosts import host_names

MAX_FORM = 1 << 20  # bytes; room for a thousand long names in any script
MAX_BACKUP = 1 << 30

View = TypeVar("View", bound=Callable[..., object])

# Logging out needs no token, so that it works from a tab of any earlier login.
_PUBLIC = {"login.form", "login.log_in", "login.log_out", "static"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}


class UploadWithoutLogin(RequestEntityTooLarge):
    """Only someone who is logged in may send that much."""


def cookie_name() -> str:
    # Browsers share cookies between ports, and two doors may be tunnelled to one localhost.
    prefix = "__Host-" if console().settings.tls else ""
    return f"{prefix}palmlock-{urlsplit(request.host_url).port or 0}"


def upload(limit: int) -> Callable[[View], View]:
    """Lets a view take a file of up to `limit` bytes from someone who is logged in."""

    def mark(view: View) -> View:
        vars(view)["upload_limit"] = limit
        return view

    return mark


def size_limit() -> int:
    view = current_app.view_functions.get(request.endpoint or "")
    return getattr(view, "upload_limit", MAX_FORM) if request.mimetype == "multipart/form-data" else MAX_FORM


def check_request() -> Response | None:
    g.session = None
    # Size comes first: after any refusal but a 413, the server would read the whole body into memory.
    size = request.content_length or 0
    if "Transfer-Encoding" in request.headers or size > size_limit():
        abort(413)
    if size > MAX_FORM and not (_is_our_host() and not _is_cross_site() and find_session()):
        raise UploadWithoutLogin
    if not _is_our_host():
        abort(400, "This door does not go by that name. Add it to host_names in the [console] settings.")
    changes = request.method not in {"GET", "HEAD"}
    if changes and _is_cross_site():
        abort(403, "That request came from another site, so nothing was done.")
    if request.endpoint in _PUBLIC or is_for_api():
        return None
    find_session()
    return _check_form() if changes else _check_page()


def _check_page() -> Response | None:
    if g.session is None:
        if is_polled():
            return Response(status=401)
        page = None if request.endpoint in (None, "door.index") else this_page()
        return redirect(url_for("login.form", next=page, why="ended" if _cookie() else None), 303)
    if not is_polled():
        console().sessions.touch(g.session)
        g.notice = forms.take_notice()
    return None


def _check_form() -> Response | None:
    may_act = g.session is not None and forms.has_own_token()
    if answer := forms.repeated(_cookie(), first=may_act):
        return answer
    if g.session is None:
        return redirect(url_for("login.form", next=form_page(), why="undone"), 303)
    if not may_act:
        return not_done("that page was from an earlier login. Send it again.")
    console().sessions.touch(g.session)
    return None


def add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"  # no name or camera frame stays in the browser's cache
    return response


def find_session() -> bool:
    if cookie := _cookie():
        g.session = console().sessions.find(cookie, gatekeeper().console.account)
    return g.session is not None


def _cookie() -> str:
    return request.cookies.get(cookie_name(), "")


def _is_our_host() -> bool:
    """Stops DNS rebinding, which needs a name that the other site controls. A bare address is never one."""
    try:
        parts = urlsplit(request.host_url)
        name, _ = parts.hostname or "", parts.port  # reading the port checks it
        return name.rstrip(".") in host_names(console().settings) or bool(ip_address(name))
    except ValueError:
        return False


def _is_cross_site() -> bool:
    """Browsers name where a request came from. Other clients do not, and hold nobody's cookie."""
    if source := request.headers.get("Sec-Fetch-Site"):
        return source not in {"same-origin", "none"}
    return request.origin is not None and request.origin.partition("://")[2] != request.host
