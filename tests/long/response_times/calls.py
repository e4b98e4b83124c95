"""Every call of the JSON API: its name, and its arguments as NAME=JSON, where text needs no quotes."""

import json
import shlex
from contextlib import suppress

from long.response_times.script import parse
from palmlock.fronts.api.description import PREFIX, served

ALONE = parse("""
    door.status
    door.state
    door.events
    door.unlock
    door.end_lockout
    door.start_enrolment person="{waiting}"
    door.cancel_enrolment
    people.list
    people.show person="{a}"
    people.update person="{a}" hours="mon-fri 8:00-18:00"
    people.rezone confirmed=true
    search.people words="resident 7"
    search.people only=expiring
    report.access
    hands.drift
    hands.unadapt person="{a}"
    people.join person="{b}" into="{a}" confirmed=true
    people.split person="{a}" hand=2 new_name="{b}"
    hands.remove person="{c}" hand=1
    privacy.consent person="{c}"
    privacy.withdraw_consent person="{c}" confirmed=true
    people.remove person="{c}"
    staff.add name="Newcomer {new}"
    staff.change in_group="Team 7" expires={day} confirmed=true
    staff.visitors
    staff.why person="{a}"
    queue.add names='["Queued {new}"]'
    queue.without_hand
    queue.add_without_hand clear=true
    queue.list
    queue.skip
    cards.add person="{a}" number=2:{number}
    cards.list
    cards.show person="{a}"
    cards.remove person="{a}" card=2:{number}
    cards.unknown
    cards.set_pin person="{a}"
    cards.remove_pin person="{a}"
    cards.second_factor
    cards.require_second_factor required=false
    schedules.set name={new} hours="mon-fri 8:00-18:00"
    schedules.list
    groups.add name={new} schedule={new}
    groups.list
    groups.grant group="Team 7" hours="mon-fri 7:00-19:{minute}" confirmed=true
    groups.revoke group={new} confirmed=true
    groups.rename group={new} new_name="Old {new}"
    groups.remove group="Old {new}" confirmed=true
    schedules.remove schedule={new}
    holidays.add day={day}
    holidays.list
    holidays.remove day={day}
    holidays.add_public calendar=DE-BY
    holidays.remove_public calendar=DE-BY
    modes.show
    modes.open_for length=5min
    modes.open_until when="{soon}"
    modes.set_hours hours="sun 03:00-04:00"
    modes.lock
    modes.resume
    modes.set_hours hours=never
    modes.lock_down
    modes.end_lockdown
    log.read
    log.read limit=5000
    log.page person="{a}"
    log.events
    log.people words="dent 7"
    operators.list
    tokens.list
    - staff.import_list # bulk: staff_scale.py times it
""")
AT_A_SITE = parse("""
    site.door_names
    site.status
    site.sync # bulk: it compares every record with the server
    site.log
    site.unlock door=Front
""")


def left_out():
    return sorted(served().keys() - {line.text.split()[0] for line in (*ALONE, *AT_A_SITE)})


def call(client, token, line):
    name, *words = shlex.split(line)
    arguments = dict(word.split("=", 1) for word in words)
    for key, text in arguments.items():
        with suppress(ValueError):
            arguments[key] = json.loads(text)
    answer = client.post(f"{PREFIX}/{name}", json=arguments, headers={"Authorization": f"Bearer {token}"})
    assert answer.status_code == 200, f"{line}: {answer.text}"
