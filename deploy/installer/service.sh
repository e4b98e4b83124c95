# shellcheck shell=bash
# Ties a release into the boot files and systemd, as its settings ask, and unties it.

UNITS=/etc/systemd/system
UNIT=$UNITS/palmlock.service
CLOCK_UNITS=(palmlock-clock.socket palmlock-clock@.service)
WATCHDOG=/etc/systemd/system.conf.d/90-palmlock-watchdog.conf
INCLUDE='include palmlock.txt'

# Shortening a watchdog that the system or the owner has set can make a Pi reboot in a loop.
watchdog_is_set_elsewhere() {
    local seconds
    seconds=$(systemd-analyze cat-config systemd/system.conf | awk -F ' *= *' -v ours="# $WATCHDOG" '
        /^# \/.*\.conf$/ { skip = $0 == ours }
        !skip && $1 ~ /^ *RuntimeWatchdogSec$/ { value = $2 }
        END { print value }')
    [[ ! $seconds =~ ^(0+[a-z]*|off|no|false|)[[:space:]]*$ ]] ||
        { systemd_is_up && systemctl is-active --quiet watchdog.service; }
}

configure_watchdog() {
    if watchdog_is_set_elsewhere; then
        rm -f "$WATCHDOG"
    elif [[ ! -e $WATCHDOG ]]; then
        install -D -m 644 "$SOURCE/deploy/watchdog.conf" "$WATCHDOG" && REBOOT=yes
    fi
}

remove_clock_units() {
    [[ -e $UNITS/${CLOCK_UNITS[0]} ]] || return 0
    ! systemd_is_up || systemctl stop "${CLOCK_UNITS[0]}"
    systemctl disable --quiet "${CLOCK_UNITS[0]}" && rm -f "${CLOCK_UNITS[@]/#/$UNITS/}"
}

configure_clock_units() {
    local name
    [[ -e $1/deploy/${CLOCK_UNITS[0]} ]] || { remove_clock_units; return; }
    for name in "${CLOCK_UNITS[@]}"; do
        put "$UNITS/$name" <"$1/deploy/$name" || return
    done
    systemctl enable --quiet "${CLOCK_UNITS[0]}" && { ! systemd_is_up || systemctl start "${CLOCK_UNITS[0]}"; }
}

configure() {
    local release=$1 lines network additions
    lines=$(ask "$release" lines) || return
    network=$(ask "$release" network) || return
    if [[ $lines != "$(cat "$BOOT/palmlock.txt" 2>/dev/null)" ]]; then
        echo "$lines" | put "$BOOT/palmlock.txt" || return
        REBOOT=yes
    fi
    if ! grep -q "^$INCLUDE" "$BOOT/config.txt"; then
        { cat "$BOOT/config.txt" && printf '\n[all]\n%s\n' "$INCLUDE"; } | put "$BOOT/config.txt" || return
        REBOOT=yes
    fi
    put "$UNIT" <"$release/deploy/palmlock.service" || return
    [[ $(release_at current) ]] || systemctl enable --quiet palmlock || return
    configure_watchdog && configure_clock_units "$release" || return
    # A version from before the OSDP line and nightly backups has no answer, and needs none.
    if additions=$(ask "$release" additions 2>/dev/null) && [[ $additions ]]; then
        mkdir -p "$UNIT.d" && echo "$additions" | put "$UNIT.d/settings.conf" || return
    else
        rm -f "$UNIT.d/settings.conf"
    fi
    if [[ $network == yes ]]; then
        install -D -m 644 "$release/deploy/network.conf" "$UNIT.d/network.conf"
    else
        rm -f "$UNIT.d/network.conf"
    fi
}

allow_site() {
    [[ $(release_at current) ]] || fail "install palmlock first"
    install -D -m 644 "$HOME_DIR/current/deploy/network.conf" "$UNIT.d/site.conf"
    ! systemd_is_up || systemctl daemon-reload
    [[ ! $WAS_RUNNING ]] || systemctl restart palmlock
    say "The door may use the network. Next: 'sudo palmlock site create' or 'sudo palmlock site join'"
}

uninstall() {
    if [[ -e $UNIT ]]; then
        stop_door
        systemctl disable --quiet palmlock
    fi
    remove_clock_units
    rm -rf "$UNIT" "$UNIT.d"/{network,settings,site}.conf "$WATCHDOG" "$HOME_DIR" "$CACHE" /usr/local/bin/palmlock
    ! systemd_is_up || systemctl daemon-reload
    if grep -qs "^$INCLUDE" "$BOOT/config.txt"; then
        sed -z "s/\n\[all\]\n$INCLUDE\n$//" "$BOOT/config.txt" | sed "/^$INCLUDE/d" | put "$BOOT/config.txt"
    fi
    rm -f "$BOOT/palmlock.txt"
    if [[ $PURGE ]]; then
        rm -rf "$DATA" /etc/palmlock "$UNIT.d"
        ! getent passwd palmlock >/dev/null || userdel palmlock
        say "Removed, with all people, the key and the settings"
    else
        say "Removed. People, key and settings remain in $DATA and /etc/palmlock."
    fi
}
