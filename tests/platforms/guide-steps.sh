#!/bin/bash
# The part of guides.sh that runs inside the trial system. The commands are taken from the pages themselves,
# and typed by a user who has sudo and a private home folder, as on Raspberry Pi OS.
# shellcheck source=tests/platforms/steps.sh
source "$(dirname "$0")/steps.sh"

OWNER=/home/owner
SETTINGS=/etc/palmlock/settings.toml
BIN=/opt/palmlock/current/venv/bin

# block PAGE TEXT: the page's first block of code that holds the text.
block() {
    awk -v text="$2" '/^ *```/ { if (inside && index(code, text)) { printf "%s", code; exit } inside = !inside; code = ""; next }
        { sub(/^   /, ""); code = code $0 "\n" }' /src/docs/*/"$1".md | grep .
}

# Runs its input at a terminal, in the checkout, and says yes to every question.
owner() {
    cat >/run/typed
    runuser -l owner -c "cd palmlock && timeout 600 script -qec 'bash -ev /run/typed' /dev/null" \
        < <(while sleep 1 && echo y; do :; done 2>/dev/null) | grep -v '^y.$'
}

follow() { block "$@" | owner; }
follow_with_sudo() { block "$@" | sed 's/^palmlock/sudo &/' | owner; }
apply() { follow settings --apply; }
set_up() { block "$@" >>$SETTINGS && apply; }
logged() { palmlock log --last 5 | grep "$1"; }
shows() { "${@:2}" | grep "$1"; }

installing() {
    apt-get update -qq
    apt-get install -y -qq --no-install-recommends sudo curl dbus iproute2 mosquitto mosquitto-clients >/dev/null
    # The booted system has no network, so apt will find these in its cache.
    apt-get install -y -qq --no-install-recommends --download-only postgresql avahi-daemon libnss-mdns >/dev/null
    echo front >/etc/hostname
    echo '127.0.0.1 localhost front broker.example' >/etc/hosts
    useradd --create-home --key HOME_MODE=0700 --shell /bin/bash owner
    echo 'owner ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/owner
    cp -r /src $OWNER/palmlock && chown -R owner: $OWNER
    $OWNER/palmlock/deploy/install.sh
}

first_unlock() {
    step "Your first unlock, and the first builder's report"
    eventually systemctl is-active --quiet palmlock
    block install --apply | grep -v 'nano\|reboot' | owner
    enrol
    block building --report | sed '/doctor/s/$/ || true/' | owner # It finds that this is no Pi.
    runuser -u owner -- grep -q '"bench": {' $OWNER/palmlock/door-report.json
    refused grep 'Resident\|/home' $OWNER/palmlock/door-report.json
    attach_cameras
    eventually watching
    touch "${WIRE%/*}/hand"
    eventually logged 'unlocked.*Resident A'
    rm "${WIRE%/*}/hand" $CAMERAS
    systemctl daemon-reload
    systemctl restart palmlock
    palmlock clock set "2027-03-03 10:00"
}

daily_use() {
    step "Daily use"
    palmlock users add "Resident B"
    follow_with_sudo daily-use 'users hours'
    follow_with_sudo daily-use 'palmlock log'
    mkdir -p /media/backups
    mount -t tmpfs -o uid=palmlock,gid=palmlock,mode=700 stick /media/backups
    block daily-use backup-passphrase | grep -v nano | owner
    echo 'a passphrase for the trial' >/etc/palmlock/backup-passphrase
    set_up daily-use '[backup]'
    palmlock backup
    local files=(/media/backups/*)
    block daily-use 'restore FILE' |
        sed "s|^|sudo |; s|FILE|${files[0]} --passphrase-file /etc/palmlock/backup-passphrase|" | owner
    follow modes 'open hours'
    palmlock open hours never
}

console() {
    step "The console and the API"
    echo 'a long password for the trial' >/root/password
    palmlock console password --password-file /root/password
    set_up console '[console]'
    follow api tokens
    shows 18:00-21:00 palmlock users show "Resident A"
    palmlock users hours "Resident A" always
    printf '%s\n' 'address = "0.0.0.0"' 'tls = true' >>$SETTINGS
    apply
    curl --fail --silent --insecure --location --resolve front.local:8470:127.0.0.1 https://front.local:8470/ | grep -c password
    sed -i '/^\[console\]/,$d' $SETTINGS
}

home_assistant() {
    step "Home Assistant and MQTT, with a Mosquitto that has the page's access list"
    local broker=/etc/mosquitto
    openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=broker.example -addext subjectAltName=DNS:broker.example \
        -keyout $broker/key.pem -out $broker/broker-ca.pem 2>/dev/null
    block home-assistant 'user homeassistant' >$broker/acl
    mosquitto_passwd -b -c $broker/passwords front secret
    mosquitto_passwd -b $broker/passwords homeassistant PASSWORD
    printf '%s\n' 'listener 8883 127.0.0.1' "certfile $broker/broker-ca.pem" "keyfile $broker/key.pem" \
        "password_file $broker/passwords" "acl_file $broker/acl" >$broker/conf.d/door.conf
    chown mosquitto: $broker/{key.pem,acl,passwords}
    systemctl restart mosquitto
    cp $broker/broker-ca.pem /etc/palmlock/
    cp $broker/broker-ca.pem $OWNER/palmlock/

    block home-assistant mqtt-password | grep -v sudoedit | owner
    echo secret >/etc/palmlock/mqtt-password
    block home-assistant '[mqtt]' >>$SETTINGS
    echo 'remote_unlock = true' >>$SETTINGS
    apply
    local topic
    for topic in palmlock/front/{availability,state} homeassistant/lock/palmlock_front/lock/config; do
        mosquitto_sub -h broker.example -p 8883 --cafile $broker/broker-ca.pem -u homeassistant -P PASSWORD \
            -t "$topic" -C 1 -W 60 >/dev/null
    done
    sleep 3
    follow home-assistant mosquitto_pub
    eventually logged 'unlocked.*mqtt'
    sed -i '/^\[mqtt\]/,$d' $SETTINGS
}

cards() {
    step "Cards and PINs"
    systemd-run --quiet --unit reader $BIN/python /src/tests/support/stand_ins/card_reader.py \
        "$(block cards '[osdp]' | grep -o '/dev/[^"]*')"
    set_up cards '[osdp]'
    follow cards 'osdp pair'
    block cards 'cards add' | grep -v 'cards remove' | owner
    eventually refused shows reader_offline palmlock status
    sleep 3
    echo 12:34567 >/run/card
    eventually logged 'unlocked.*Resident A.*card'
    block cards 'cards add' | grep 'cards remove' | owner
    systemctl stop reader
    sed -i '/^\[osdp\]/,$d' $SETTINGS
    apply
}

workplace() {
    step "A workplace"
    $BIN/python - <<END
import openpyxl
book = openpyxl.Workbook()
for row in (("Name", "Employee ID", "Department"), ("Worker A", 7, "Staff"), ("Worker B", 8, "Cleaners")):
    book.active.append(row)
book.save("$OWNER/palmlock/staff.xlsx")
END
    follow workplace 'users import'
    follow workplace 'users why'
    follow workplace 'users visitor'
    shows 'Worker B' palmlock users queue
}

# Back is a stopped door on a second host, which is a network namespace. Store is this door, after a reset.
back() { ip netns exec back env PALMLOCK_DATA=/root/back palmlock "$@"; }

site() {
    step "Many doors"
    ip netns add back
    ip link add lan type veth peer name lan netns back
    ip address add 192.0.2.1/24 dev lan && ip link set lan up
    ip -n back address add 192.0.2.2/24 dev lan && ip -n back link set lan up
    follow site --site-server | tee /root/server.log
    follow site --site-door
    grep -o 'sudo palmlock site create.*Front' /root/server.log | owner
    block site 'site invite' | grep 'invite' | owner
    back site join $OWNER/palmlock/back.invitation
    follow site 'site status'
    back site sync
    shows 'Resident A' back users list
    block site SELECT | runuser -u postgres -- psql --cluster "$(pg_lsclusters -h | awk '$2 == "palmlock" { print $1 }')/palmlock" palmlock | grep -c Front

    palmlock reset --yes
    back site invite Store $OWNER/palmlock/new.invitation --yes
    block site 'site invite' | grep 'site join' | sed s/back/new/ | owner
    shows 'Worker A' palmlock users list

    step "the server starts as at a boot, and the door follows it again"
    systemctl stop postgresql
    eventually shows 'out of reach' palmlock site status
    systemctl is-enabled --quiet postgresql && systemctl start postgresql
    eventually back users remove "Worker A" --yes
    eventually back site sync
    eventually refused shows 'Worker A' palmlock users list
}

booted() {
    first_unlock
    daily_use
    console
    home_assistant
    cards
    workplace
    site
}

"$1"
echo "passed: $1"
