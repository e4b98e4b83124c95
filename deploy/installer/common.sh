# shellcheck shell=bash
# What every part of the installer uses.

say() { echo "==> $*"; }

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

systemd_is_up() { [[ -d /run/systemd/system ]]; }
release_at() { [[ ! -d $HOME_DIR/$1 ]] || realpath "$HOME_DIR/$1"; }

# A power cut leaves either the old file or the new one.
put() {
    cat >"$1.new"
    sync "$1.new"
    mv "$1.new" "$1"
}

as_service() {
    (cd "$SCRATCH" && runuser -u palmlock -- \
        env -i PATH=/usr/bin:/bin LANG=C.UTF-8 HOME="$SCRATCH" NUMBA_CACHE_DIR="$CACHE" "$@")
}

# What the settings call for; fails, with the cause, if that release does not accept them.
ask() { as_service "$1/venv/bin/python" -m palmlock.commissioning.boot "$2"; }
