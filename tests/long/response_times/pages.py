"""Every route of the console: a page by its path, and a form as POST, its action and the typed fields.

`on=PAGE` takes a form's other fields from that page. A question that a form leads to is answered with yes.
"""

import re
import secrets
import shlex
from urllib.parse import parse_qsl, urlsplit

from flask import Flask

from long.response_times.script import parse
from palmlock.fronts.console.registry import all_pages
from support.console import PASSWORD, Page

ALONE = parse("""
    /
    /live
    /health
    /more
    /login
    /confirm
    /people
    /people?search=resident+77
    /people?only=without_hand
    /people?page=150
    /person?id={a.id}
    /enrol
    /enrol?search=99
    /log
    /log?person=resident+7
    /log?person={a.id}
    /log?event=changes&event=refused&since=2020-01-01
    /log?before=500
    /log.csv # bulk: the whole log
    /report
    /report?page=150
    /report.csv # bulk: everyone, each with their last change
    /workplace
    /why?id={a.id}
    /visitors
    /groups
    /group?id={team}
    /holidays
    /staff
    /staff.csv
    /staff/change
    /privacy?id={a.id}
    /privacy/notice.txt
    /backup
    /password
    /operators
    /tokens
    /tokens/openapi.json
    POST /unlock
    POST /end-lockout
    POST /person?id={a.id} on=/person?id={a.id} hours="mon-fri 8:00-18:00"
    POST /person/groups?id={a.id} join={team}
    POST /person/join?id={b.id} into="{a}"
    POST /person/split?id={a.id} hand={b.hand} new_name="{b}"
    POST /person/cards?id={a.id} number=2:{number}
    POST /person/cards/remove?id={a.id} card=2:{number}
    POST /person/pin?id={a.id} pin= again=
    POST /person/pin/remove?id={a.id}
    POST /second-factor required=no
    POST /privacy/consent person={c.id} day=
    POST /privacy/export person={c.id} back=/privacy
    /backup/file?key={{held}}
    POST /person/remove-hand?id={c.id} hand={c.hand}
    POST /privacy/withdraw person={c.id}
    POST /person/remove?id={c.id}
    POST /newcomers name="Newcomer {new}" starts= expires=
    POST /visitors name="Visitor {new}" starts= expires={day}
    POST /privacy/forget person="Visitor {new}"
    POST /staff/change whom="Team 7" expires={day}
    POST /enrol/clear-queue
    POST /enrol/queue names="Queued {new}"
    POST /enrol/queue-all
    POST /enrol/next name="Queued {new}"
    POST /enrol/cancel on=/enrol
    POST /enrol/skip name="Queued {new}"
    POST /enrol/start id={waiting.id}
    POST /enrol/cancel on=/enrol
    POST /schedules name={new} hours="mon-fri 8:00-18:00"
    POST /groups name={new} schedule={new}
    POST /group/grant?id={team} hours="mon-fri 7:00-19:{minute}"
    POST /group/revoke?id={new} door={door}
    POST /group/rename?id={new} name="Old {new}"
    POST /group/remove?id=Old+{new}
    POST /schedules/remove schedule={new}
    POST /holidays day={day} through= name=
    POST /holidays/remove day={day}
    POST /holidays/public calendar=DE-BY
    POST /holidays/public/remove calendar=DE-BY
    POST /modes/open length=5min
    POST /modes/hours on=/ hours="sun 03:00-04:00"
    POST /modes/lock
    POST /modes/resume
    POST /modes/hours on=/ hours=never
    POST /modes/lockdown
    POST /modes/lockdown/end
    POST /clock when="{day} 10:00"
    POST /operators name={new} role=auditor
    POST /operators/role on=/operators role=manager
    POST /operators/password?id={new}
    POST /operators/remove?id={new}
    POST /tokens name={new} role=auditor
    POST /tokens/revoke?id={new}
    POST /password
    POST /logout
    POST /login
    - POST /confirm # it is timed as a part of each form that asks
    - POST /enrol/undo # it waits on a person's enrolment, and then does what /person/remove does
    - POST /staff # bulk: staff_scale.py times it
    - POST /backup # bulk: store_scale.py times it
    - POST /backup/restore # bulk: store_scale.py times it
    - POST /backup/reset # bulk: it erases everything
""")
AT_A_SITE = parse("""
    /site
    /site/log
    /site/log.csv # bulk: the whole log
    POST /site/unlock door=Front
    POST /site/lockdown
    POST /site/lockdown/end
    POST /site/invite door={new}
    POST /site/remove door={new}
    POST /site/clear # bulk: it begins with a sync
""")


def left_out():
    app = Flask(__name__, static_folder=None)
    for pages in all_pages():
        app.register_blueprint(pages)
    routes, requests = app.url_map.bind(""), (_request(line.text) for line in (*ALONE, *AT_A_SITE))
    met = {routes.match(urlsplit(path).path, method)[0] for method, path, _ in requests}
    return [rule.rule for rule in app.url_map.iter_rules() if rule.endpoint not in met]


def _request(line):
    words = shlex.split(line)
    if words[0] != "POST":
        return "GET", words[0], {}
    return "POST", words[1], dict(word.split("=", 1) for word in words[2:])


class Owner:
    """Uses the console. Only what happens inside `timed()` counts."""

    def __init__(self, visitor):
        self._visitor, self._client, self._held = visitor, visitor.client, ""
        visitor.log_in()
        self._note_keys(self._client.get("/password").text)

    def use(self, line, timed):
        method, path, fields = _request(line.replace("{held}", self._held))
        if method == "GET":
            with timed():
                answer = self._client.get(path)
            assert answer.status_code == 200 or "pick one" in answer.text, f"{line}: {answer.status}"
            return
        fields = dict.fromkeys(("password", "new", "again"), PASSWORD) | fields
        if page := fields.pop("on", None):
            path, shown = Page(self._client.get(page).text).forms[urlsplit(path).path]
            fields = shown | fields
        answer = self._send(path, fields, timed)
        if urlsplit(answer.location).path == "/confirm":
            answer = self._send("/confirm", dict(parse_qsl(urlsplit(answer.location).query)), timed)
        text = self._client.get(answer.location).text
        assert "Not done" not in text, f"{line}: {Page(text).words}"
        self._note_keys(text)

    def _send(self, path, fields, timed):
        with timed():
            token = f"{self._token}.{secrets.token_hex(4)}"  # The same form twice would be done once.
            answer = self._client.post(path, data=fields | {"token": token})
        assert answer.status_code == 303, f"{path}: {answer.status}"
        return answer

    def _note_keys(self, html):
        for _, fields in Page(html).all_forms:
            if "token" in fields:
                self._token = fields["token"].partition(".")[0]
        if download := re.search(r"/backup/file\?key=([\w-]+)", html):
            self._held = download[1]
