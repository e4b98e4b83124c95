"""Backup, restore and factory reset."""

import tempfile
from contextlib import ExitStack

from flask import Blueprint, redirect, render_template, request, send_file, url_for
from werkzeug import Response

from palmlock.console.context import console, operations
from palmlock.console.pages.login import confirm_password
from palmlock.errors import UserError

pages = Blueprint("backup", __name__)


@pages.get("/backup")
def index() -> str:
    return render_template("backup.html")


@pages.post("/backup")
def download() -> Response:
    confirm_password()
    if request.form["passphrase"] != request.form["again"]:
        raise UserError("the two passphrases differ")
    with ExitStack() as on_failure:
        # Finished before it is sent, so that a failure cannot pass for a short backup.
        file = on_failure.enter_context(tempfile.TemporaryFile())
        operations().backups.write(file, request.form["passphrase"])
        on_failure.pop_all()
    size = file.tell()
    file.seek(0)
    today = console().site.now()
    name = f"palmlock-{today:%Y-%m-%d}.backup" if today else "palmlock.backup"
    response = send_file(file, "application/octet-stream", as_attachment=True, download_name=name)
    response.content_length = size
    return response


@pages.post("/backup/restore")
def restore() -> str:
    mode = "merge" if request.form.get("merge") else "restore"
    report = operations().backups.restore(request.files["file"].stream, request.form["passphrase"], mode=mode)
    return render_template("backup.html", report=report)


@pages.post("/backup/reset")
def reset() -> Response:
    confirm_password()
    operations().backups.reset()
    return redirect(url_for("login.form"), 303)
