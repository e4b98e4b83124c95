"""Backup, restore and factory reset."""

import shutil
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from typing import BinaryIO

from flask import g, render_template, request, send_file, url_for
from werkzeug import Response

from palmlock.backup.outcome import RestoreMode
from palmlock.errors import UserError
from palmlock.fronts.console.context import console, done, operations, require, tell
from palmlock.fronts.console.guard import MAX_BACKUP, upload
from palmlock.fronts.console.pages.confirm import confirming
from palmlock.fronts.console.pages.login import confirm_password, logged_out, with_new_session
from palmlock.fronts.console.registry import Pages
from palmlock.fronts.console.sessions import Notice
from palmlock.operations.groups.console import Account
from palmlock.text import counted

pages = Pages("backup", __name__)
pages.listed("Backup", "Download, restore and factory reset", needs="backups.write", order=10)


@dataclass(frozen=True)
class Download:
    file: BinaryIO
    name: str


@pages.get("/backup")
def index() -> str:
    require("backups.write")
    return render_template("backup.html")


@pages.post("/backup")
def make() -> Response:
    confirm_password()
    if request.form["passphrase"] != request.form["again"]:
        raise UserError("the two passphrases differ")
    with ExitStack() as on_failure:
        # Finished before it is sent, so that a failure cannot pass for a short backup.
        file = on_failure.enter_context(tempfile.TemporaryFile())
        report = operations().backups.write(file, request.form["passphrase"])
        on_failure.pop_all()
    today = console().context.time.now()
    name = f"palmlock-{today:%Y-%m-%d}.backup" if today else "palmlock.backup"
    text = f"A backup of {counted(report.people, 'person', 'people')} is made, and downloads as {name}."
    if report.warnings:
        text += f" About the backup: {'; '.join(report.warnings)}."
    link = url_for(".download", key=g.session.hold(Download(file, name)))
    return tell(Notice("warn" if report.warnings else "good", text, {"download": link}), url_for(".index"))


@pages.get("/backup/file")
def download() -> Response:
    """Once only, so that a second copy takes the password again."""
    require("backups.write")
    held = g.session.held.pop(request.args.get("key"), None)
    if not isinstance(held, Download):
        raise UserError("that backup has been downloaded already: make another")
    size = held.file.tell()
    held.file.seek(0)
    response = send_file(held.file, "application/octet-stream", as_attachment=True, download_name=held.name)
    response.content_length = size
    return response


@pages.post("/backup/restore")
@upload(MAX_BACKUP)
def restore() -> Response:
    mode: RestoreMode = "merge" if request.form.get("merge") else "restore"
    passphrase = request.form["passphrase"]
    file = tempfile.TemporaryFile()  # noqa: SIM115 - it outlives this request if there is a question
    shutil.copyfileobj(request.files["file"].stream, file)

    def apply(confirmed: bool) -> Response:
        report = operations().backups.restore(file, passphrase, mode=mode, confirmed=confirmed)
        return done(None, "backup.index", result={"report": report})

    return confirming(apply)


@pages.post("/backup/reset")
def reset() -> Response:
    confirm_password()
    hashed = g.session.account.password_hash
    if request.form.get("password_too"):
        operations().backups.reset()
        return logged_out("reset")
    operations().backups.reset(password_hash=hashed)
    erased = Notice("good", "Everyone and the log are erased. Your password still opens this console.")
    return with_new_session(Account.of_owner(hashed), url_for("door.index"), erased)
