#!/bin/bash
# The part of install-test.sh that runs inside the trial system.
set -euo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR
[[ -d /srv/stand-ins ]] || { echo "only install-test.sh may run this" >&2 && exit 2; }

INSTALL=/src/deploy/install.sh
INSTALLED=/opt/palmlock/current/deploy/install.sh
WIRE=/var/cache/palmlock/wire

step() { echo "--- $*"; }
refused() { if "$@"; then return 1; fi; }
current() { realpath /opt/palmlock/current; }
kept() { sha256sum /etc/palmlock/key /etc/palmlock/settings.toml /boot/firmware/*.txt; }
people() { palmlock users list --json | grep -c 'Resident A'; }
relay() { awk '$2 == 17 && $3 != level { level = $3; printf "%s", level } BEGIN { level = -1 }' $WIRE; }

eventually() {
    for _ in $(seq 1200); do
        if "$@"; then return; fi
        sleep 0.1
    done
    return 1
}

installing() {
    cp /boot/firmware/config.txt /root/config.before
    step "first install"
    refused $INSTALL --rig nonesuch
    $INSTALL --rig pi5-unfiltered
    cmp /etc/palmlock/settings.toml /src/config/pi5-unfiltered.toml
    [[ $(stat -c '%U %a %s' /etc/palmlock/key) == "root 600 65" ]]
    [[ $(systemctl is-enabled palmlock) == enabled ]]
    grep -qx 'gpio=17=op,dl,pd' /boot/firmware/palmlock.txt
    /opt/palmlock/current/venv/bin/python -c 'import numpy; assert numpy.__file__.startswith("/usr/lib/")'
    systemd-analyze verify --recursive-errors=no /etc/systemd/system/palmlock.service

    step "enrol one person"
    /opt/palmlock/current/venv/bin/python - <<'END'
import cv2
from handid.synthetic import Hand, Pose, render
for n in range(3):
    frames = render(Hand(1), Pose.random(n), seed=n)
    cv2.imwrite(f"/tmp/ir{n}.png", frames.ir)
    cv2.imwrite(f"/tmp/visible{n}.png", frames.visible)
END
    palmlock enroll "Resident A" --ir=/tmp/ir{0,1,2}.png --visible=/tmp/visible{0,1,2}.png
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

    step "an upgrade keeps people, key and settings"
    echo '# a later release' >>/src/pipeline/handid/__init__.py
    $INSTALL
    [[ $(current) != "$first" && $(realpath /opt/palmlock/previous) == "$first" ]]
    [[ $(kept) == "$before" && $(people) == 1 ]]
}

booted() {
    local running
    step "the unit starts in its sandbox, with no camera"
    systemctl start palmlock || { journalctl -u palmlock --no-pager && false; }
    [[ $(stat -c %U "/proc/$(systemctl show -P MainPID palmlock)") == palmlock && $(people) == 1 ]]
    eventually sh -c 'palmlock status --json | grep -q ir_camera_missing'
    systemctl show -P StatusText palmlock
    [[ $(relay) == 0 ]]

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

    step "rollback"
    running=$(current)
    $INSTALLED --rollback
    [[ $(realpath /opt/palmlock/previous) == "$running" && $(people) == 1 ]]

    step "a version that does not start gives way to the last one"
    running=$(current)
    echo 'raise SystemExit(1)' >>/opt/palmlock/previous/venv/lib/python3*/site-packages/palmlock/daemon/service.py
    refused $INSTALLED --rollback
    [[ $(current) == "$running" && $(relay) == 10 ]]
    systemctl is-active --quiet palmlock
}

removing() {
    step "uninstall keeps the data"
    $INSTALLED --uninstall
    [[ ! -e /opt/palmlock && ! -L /usr/local/bin/palmlock && ! -e /etc/systemd/system/palmlock.service ]]
    [[ ! -L /etc/systemd/system/multi-user.target.wants/palmlock.service ]]
    [[ -s /var/lib/palmlock/palmlock.db && -s /etc/palmlock/key ]]
    cmp /boot/firmware/config.txt /root/config.before

    step "purge removes it"
    $INSTALL --uninstall --purge
    [[ ! -e /var/lib/palmlock && ! -e /etc/palmlock ]]
    refused getent passwd palmlock
}

set -o errtrace
"$1"
echo "passed: $1"
