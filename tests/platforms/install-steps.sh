#!/bin/bash
# The part of install-test.sh that runs inside the trial system.
# shellcheck source=tests/platforms/steps.sh
source "$(dirname "$0")/steps.sh"

INSTALL=/src/deploy/install.sh
INSTALLED=/opt/palmlock/current/deploy/install.sh
WATCHDOG=/etc/systemd/system.conf.d/90-palmlock-watchdog.conf

current() { realpath /opt/palmlock/current; }
kept() { sha256sum /etc/palmlock/key /etc/palmlock/settings.toml /boot/firmware/*.txt; }
people() { palmlock users list --json | grep -c 'Resident A'; }
recognised() { palmlock identify --ir=/root/ir3.png --visible=/root/visible3.png | grep 'Resident A' >/dev/null; }
format() { /usr/bin/python3 -c 'import sqlite3; print(*sqlite3.connect("file:/var/lib/palmlock/palmlock.db?immutable=1", uri=True).execute("PRAGMA user_version").fetchone())'; }
code_of() { realpath /opt/palmlock/"$1"/venv/lib/python3*/site-packages/palmlock; }
relay() { awk '$2 == 17 && $3 != level { level = $3; printf "%s", level } BEGIN { level = -1 }' $WIRE; }

camera_process() { cat /proc/"$(systemctl show -P MainPID palmlock)"/task/*/children | xargs; }

outdated() {
    step "a picamera2 that is too old for the driver is refused"
    refused $INSTALL 2>/root/refusal.log
    grep 'apt has only 0.3.18' /root/refusal.log
    [[ ! -e /opt/palmlock ]]
}

installing() {
    cp /boot/firmware/config.txt /root/config.before
    step "first install, which brings picamera2 up to date"
    refused $INSTALL --rig nonesuch
    $INSTALL --rig pi5-unfiltered
    cmp /etc/palmlock/settings.toml /src/config/pi5-unfiltered.toml
    [[ $(stat -c '%U %a %s' /etc/palmlock/key) == "root 600 65" ]]
    [[ $(systemctl is-enabled palmlock) == enabled ]]
    grep -qx 'gpio=17=op,dl,pd' /boot/firmware/palmlock.txt
    /opt/palmlock/current/venv/bin/python -c 'import numpy; assert numpy.__file__.startswith("/usr/lib/")'
    systemd-analyze verify --recursive-errors=no /etc/systemd/system/palmlock.service
    [[ $(dpkg-query -W -f '${Version}' python3-picamera2) == 0.3.38-1 ]]
    enrol

    step "the hardware watchdog is turned on only where nothing else sets it"
    grep -qx RuntimeWatchdogSec=15 $WATCHDOG
    printf '%s\n' '[Manager]' 'RuntimeWatchdogSec=1m' >"${WATCHDOG%/*}/40-rpi-enable-watchdog.conf"
    $INSTALLED --apply
    [[ ! -e $WATCHDOG ]]
    echo 'RuntimeWatchdogSec=off' >>"${WATCHDOG%/*}/40-rpi-enable-watchdog.conf"
    $INSTALLED --apply
    [[ -e $WATCHDOG ]]
    local first before
    first=$(current) before=$(kept)

    step "a second run changes nothing"
    $INSTALL
    [[ $(current) == "$first" && $(kept) == "$before" && $(people) == 1 ]]

    step "a version that fails its self-test is not taken"
    cp /src/pipeline/handid/gallery.py /root/
    echo 'raise RuntimeError("a broken release")' >>/src/pipeline/handid/gallery.py
    refused $INSTALL 2>/root/refusal.log
    grep -q 'the last one stays in place' /root/refusal.log
    [[ $(current) == "$first" && $(find /opt/palmlock/releases -mindepth 1 -maxdepth 1) == "$first" ]]
    cp /root/gallery.py /src/pipeline/handid/
    $INSTALL --uninstall --purge
}

upgrading() {
    step "a door on 0.1.0, with a resident and an active-low relay"
    install -d /etc/palmlock
    printf '%s\n' '[pins]' 'relay = 4' 'relay_active_high = false' >/etc/palmlock/settings.toml
    /released/deploy/install.sh
    enrol
    local released before
    released=$(current) before=$(kept)

    step "the upgrade keeps the old version, and says how to rewire"
    refused $INSTALL 2>/root/refusal.log
    grep -q 'wire its input to GPIO 17' /root/refusal.log
    [[ $(current) == "$released" && $(kept) == "$before" && $(format) == 1 ]]

    step "once it is rewired, the upgrade keeps people, key and settings"
    printf '%s\n' '[pins]' 'relay = 17' >/etc/palmlock/settings.toml
    before=$(kept | grep /etc/)
    $INSTALL
    [[ $(current) != "$released" && $(realpath /opt/palmlock/previous) == "$released" ]]
    [[ $(kept | grep /etc/) == "$before" && $(people) == 1 && $(format) -gt 1 ]]
    refused grep -q gpio=4= /boot/firmware/palmlock.txt
    recognised
}

booted() {
    local running
    step "the unit starts in its sandbox, with no camera"
    systemctl start palmlock || { journalctl -u palmlock --no-pager && false; }
    sleep 1 && journalctl --no-pager PALMLOCK_EVENT=started | grep Started
    [[ $(stat -c %U "/proc/$(systemctl show -P MainPID palmlock)") == palmlock && $(people) == 1 ]]
    eventually sh -c 'palmlock status --json | grep -q ir_camera_missing'
    systemctl show -P StatusText palmlock
    [[ $(relay) == 0 ]]

    with_cameras

    # SIGSTOP starves the watchdog, and systemd then aborts the process.
    for signal in TERM KILL STOP; do
        step "SIG$signal while unlocked ends with the relay off, and the door comes back"
        : >$WIRE
        running=$(systemctl show -P MainPID palmlock)
        palmlock unlock
        eventually grep -q '^write 17 1' $WIRE
        kill -$signal "$running"
        eventually refused test -d "/proc/$running"
        eventually sh -c "[ \"\$(systemctl show -P SubState palmlock)\" = auto-restart ]"
        [[ $(relay) == 10 ]]
        eventually systemctl is-active --quiet palmlock
        [[ $(relay) == 10 ]]
    done
    journalctl -u palmlock | grep -i 'watchdog timeout'

    step "the sandboxed door has its clock set, and systemd has taken the watchdog's setting"
    palmlock clock set "2031-03-03 10:00"
    (($(cat /run/palmlock-clock/noted) == $(date -d "2031-03-03 10:00" +%s)))
    palmlock status --json | grep '"clock_known": true' >/dev/null
    refused runuser -u nobody -- test -w /run/palmlock-clock.sock
    [[ $(systemctl show -P RuntimeWatchdogUSec) == 15s ]]

    step "the console gets the network only when the settings ask"
    [[ $(systemctl show -P RestrictAddressFamilies palmlock) != *INET* ]]
    printf '%s\n' '[console]' 'enabled = true' >>/etc/palmlock/settings.toml
    echo 'a long password for the trial' >/root/password
    palmlock console password --password-file /root/password
    $INSTALLED --apply
    /usr/bin/python3 -c 'import urllib.request as r; assert r.urlopen("http://127.0.0.1:8470/").status == 200'
    systemd-analyze security --threshold=25 palmlock | tail -n 1

    step "bad settings are refused before the running door is touched"
    running=$(systemctl show -P MainPID palmlock)
    cp /etc/palmlock/settings.toml /root/
    echo 'nonesuch = 1' >>/etc/palmlock/settings.toml
    refused $INSTALLED --apply
    [[ $(systemctl show -P MainPID palmlock) == "$running" ]]
    cp /root/settings.toml /etc/palmlock/

    going_back
}

with_cameras() {
    local folder=${WIRE%/*} camera
    attach_cameras

    step "the camera process works in the sandbox: a hand that 0.1.0 enrolled opens the door"
    eventually watching
    touch "$folder/hand"
    eventually grep -q '^write 17 1' $WIRE
    rm "$folder/hand"
    palmlock log | grep 'unlocked.*Resident A'

    step "a camera process that hangs is replaced, and one whose daemon is killed dies too"
    camera=$(camera_process)
    touch "$folder/hang"
    eventually refused test -d "/proc/$camera"
    eventually watching
    [[ $(systemctl show -P NRestarts palmlock) == 0 ]]
    camera=$(camera_process)
    touch "$folder/hang"
    eventually refused test -e "$folder/hang"
    kill -KILL "$(systemctl show -P MainPID palmlock)"
    eventually refused test -d "/proc/$camera"
    rm $CAMERAS
    systemctl daemon-reload
    systemctl restart palmlock
}

going_back() {
    local new released stored
    new=$(current) released=$(realpath /opt/palmlock/previous) stored=$(format)

    step "if the store cannot be rewritten, there is no rollback and the door carries on"
    mv "$(code_of current)/store/downgrade.py" /root/
    refused $INSTALLED --rollback
    mv /root/downgrade.py "$(code_of current)/store/"
    [[ $(current) == "$new" && $(format) == "$stored" ]]
    systemctl is-active --quiet palmlock

    step "if 0.1.0 does not start, the new version comes back with all that its store held"
    palmlock open hours "sun 03:00-03:01" --first-in
    cp "$(code_of previous)/daemon/service.py" /root/
    echo 'raise SystemExit(1)' >>"$(code_of previous)/daemon/service.py"
    refused $INSTALLED --rollback
    cp /root/service.py "$(code_of previous)/daemon/"
    [[ $(current) == "$new" ]]
    systemctl is-active --quiet palmlock
    palmlock status | grep 'sun 03:00-03:01'

    step "a rollback to 0.1.0 leaves a door that knows its resident"
    $INSTALLED --rollback
    [[ $(current) == "$released" && $(format) == 1 && $(people) == 1 && ! -e /run/palmlock-clock.sock ]]
    systemctl is-active --quiet palmlock
    recognised

    step "a new version that migrates the store and then fails gives way to 0.1.0"
    cp "$(code_of previous)/daemon/loop.py" /root/
    echo 'Daemon.run = lambda *_: exit("failed with the store open")' >>"$(code_of previous)/daemon/loop.py"
    refused $INSTALL --rollback
    cp /root/loop.py "$(code_of previous)/daemon/"
    journalctl -u palmlock | grep 'failed with the store open'
    [[ $(current) == "$released" && $(format) == 1 ]]
    systemctl is-active --quiet palmlock
    recognised

    step "forward again"
    $INSTALL --rollback
    [[ $(current) == "$new" && $(people) == 1 && $(relay) == 10 ]]
    recognised
}

removing() {
    step "uninstall keeps the data"
    $INSTALLED --uninstall
    [[ ! -e /opt/palmlock && ! -L /usr/local/bin/palmlock && ! -e /etc/systemd/system/palmlock.service ]]
    [[ ! -L /etc/systemd/system/multi-user.target.wants/palmlock.service ]]
    [[ ! -e $WATCHDOG && ! -e /etc/systemd/system/palmlock-clock.socket ]]
    [[ -s /var/lib/palmlock/palmlock.db && -s /etc/palmlock/key ]]
    cmp /boot/firmware/config.txt /root/config.before

    step "purge removes it"
    $INSTALL --uninstall --purge
    [[ ! -e /var/lib/palmlock && ! -e /etc/palmlock ]]
    refused getent passwd palmlock
}

"$1"
echo "passed: $1"
