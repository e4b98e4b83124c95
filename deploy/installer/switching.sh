# shellcheck shell=bash
# Makes a release the current one, and goes back to the last if it does not start.

point() {
    ln -sfn "$2" "$HOME_DIR/$1.new"
    mv -T "$HOME_DIR/$1.new" "$HOME_DIR/$1"
}

# The restart returns once the daemon says that it is ready, or fails.
activate() {
    configure "$1" &&
        point current "$1" &&
        ln -sfn "$HOME_DIR/current/venv/bin/palmlock" /usr/local/bin/palmlock &&
        { ! systemd_is_up || systemctl daemon-reload; } &&
        { [[ ! $WAS_RUNNING ]] || systemctl restart palmlock; }
}

stop_door() { ! systemd_is_up || systemctl stop palmlock; }
store_format() { as_service "$1/venv/bin/python" -c 'from palmlock.store.database import FORMAT; print(FORMAT)'; }

# A release brings the store up to its own format when it opens it, and an older one then refuses it.
# A release that no longer runs, as after an upgrade of the system's Python, has no format to tell.
is_newer_format() {
    local first second
    [[ -e $DATA/palmlock.db ]] && first=$(store_format "$1" 2>/dev/null) && second=$(store_format "$2") &&
        ((first > second))
}

# downgrade_store NEWER OLDER, with the door stopped. It changes nothing if it fails, and
# keeps what the older format cannot hold for the next upgrade.
downgrade_store() {
    say "Rewriting the store for the older version"
    chown palmlock: "$CREDENTIALS" &&
        { [[ ! -e $KEY ]] || install -m 400 -o palmlock "$KEY" "$CREDENTIALS/key"; } &&
        as_service PALMLOCK_DATA="$DATA" CREDENTIALS_DIRECTORY="$CREDENTIALS" \
            "$1/venv/bin/python" -m palmlock.store.downgrade "$(store_format "$2")"
}

go_back_a_format() {
    stop_door && downgrade_store "$1" "$2" && return
    [[ ! $WAS_RUNNING ]] || systemctl start palmlock
    fail "the store cannot go back to that version's format, so this version stays"
}

switch_to() {
    local new=$1 old
    old=$(release_at current)
    if [[ $old && $old != "$new" ]] && is_newer_format "$old" "$new"; then
        go_back_a_format "$old" "$new"
    fi
    if activate "$new"; then
        [[ ! $old || $old == "$new" ]] || point previous "$old"
    elif [[ $old && $old != "$new" ]]; then
        if is_newer_format "$new" "$old"; then
            stop_door
            # A version too broken to do this may never have opened the store, so the last one is still tried.
            downgrade_store "$new" "$old" || true
        fi
        activate "$old" || fail "neither version starts: see 'journalctl -u palmlock'"
        fail "that version did not start, so the last one is back: see 'journalctl -u palmlock'"
    else
        fail "palmlock did not start: see the message above, and 'journalctl -u palmlock'"
    fi
}
