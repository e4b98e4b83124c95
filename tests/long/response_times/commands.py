"""Every command, as a whole process."""

import os
import shlex
import subprocess

from long.response_times.script import parse
from long.store_scale import COMMAND
from support.command import leaves

ALONE = parse("""
    --help
    status
    log
    log --person "{a}"
    log --person nobody
    log --event denied --since 30d
    log --csv # bulk: it prints the whole log
    users list
    users list --json
    users list --csv
    users show "{a}"
    users why "{a}"
    users drift
    users suspend "{a}"
    users resume "{a}"
    users admin "{a}"
    users admin "{a}" --revoke
    users hours "{a}" mon-fri 8:00-18:00
    users dates "{a}" --expires {day}
    users number "{a}" {new}
    users group "{a}" "Team 39"
    users change "{a}" "{b}" --leave "Team 39" --yes
    users change --in "Team 7" --expires {day} --yes
    users consent "{a}"
    users unadapt "{a}"
    users rezone --yes
    users add "Newcomer {new}"
    users visitor "Visitor {new}" --expires {day}
    users queue --without-hand
    users skip
    users notice
    users export "{a}" {new}.json
    users join "{b}" "{a}" --yes
    users split "{a}" "Split {new}"
    users rename "Split {new}" "{b}"
    cards add "{a}" 2:{number}
    cards list
    cards remove "{a}" 2:{number}
    pins set "{a}"
    pins remove "{a}"
    second-factor
    users remove "Newcomer {new}" --yes
    users remove "{c}" --yes
    users forget "Visitor {new}" --yes
    schedules set {new} mon-fri 8:00-18:00
    schedules list
    groups add {new} --schedule {new}
    groups list
    groups grant "Team 7" --hours "mon-fri 7:00-19:{minute}" --yes
    groups revoke {new} --yes
    groups rename {new} "Old {new}"
    groups remove "Old {new}" --yes
    schedules remove {new}
    holidays add {day}
    holidays list
    holidays remove {day}
    holidays public DE-BY
    holidays public DE-BY --remove
    open hours sun 03:00-04:00
    lock
    open resume
    open hours never
    lockdown on
    lockdown off
    clock set {day} 10:00
    console password --password-file password
    console certificate
    console openapi
    operators add {new} --role auditor --password-file password
    operators role {new} manager
    operators password {new} --password-file password
    operators list
    operators remove {new}
    tokens add {new} --role auditor
    tokens list
    tokens revoke {new}
    osdp key
    report # bulk: it prints everyone, and 90 days of changes
    identify --ir probe-ir.png --visible probe-visible.png
    enroll "Resident 0" photos --replace
    - users import # bulk: staff_scale.py times it
    - backup # bulk: store_scale.py times it
    - restore # bulk: store_scale.py times it
    - reset # bulk: it erases everything
    - evaluate # bulk: it scores a set of hands
    - bench # bulk: it is a timing itself
    - models fetch # bulk: a download
    - run # it is the door: service_figures.py times its start
    - demo # it runs a simulated door
    - replay # it runs a simulated door
    - record # it waits on a person
    - doctor # it waits on a person
    - calibrate # it waits on a person
    - osdp pair # it waits on whoever sets up the reader or panel
""")
WHILE_RUNNING = parse("""
    unlock
    open for 5min
    open until {soon}
    lock
""")
AT_A_SITE = parse("""
    site status
    site sync # bulk: it compares every record with the server
    site invite {new} {new}.invitation
    site remove {new} --yes
    site clear # bulk: it begins with a sync
    log --site
    users suspend "{a}"
    users resume "{a}"
    - site create # bulk: it sends everyone and the log
    - site join # bulk: site_table.py times it
    - site leave # bulk: it rewrites everyone
""")


def left_out():
    typed = [f"{line.text} " for line in (*ALONE, *WHILE_RUNNING, *AT_A_SITE)]
    return [words for words, _ in leaves() if not any(text.startswith(f"{words} ") for text in typed)]


def run(folder, line):
    """Returns the CPU time that it took."""
    process = subprocess.Popen(
        [COMMAND, *shlex.split(line)],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    with process.stderr:
        complaint = process.stderr.read().decode()
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{line}: {complaint}"
    return usage.ru_utime + usage.ru_stime
