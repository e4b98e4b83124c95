#!/bin/bash
# Installs, upgrades or removes palmlock on 64-bit Raspberry Pi OS Bookworm or Trixie.
# shellcheck source-path=SCRIPTDIR/..
set -euo pipefail
umask 022

usage() {
    cat <<'END'
Usage: sudo deploy/install.sh [OPTION]

  (none)               install or upgrade; people, key and settings are kept
  --rig NAME           the same, and a first install takes its settings from config/NAME.toml
  --apply              after editing the settings: update boot settings and the service's access, and restart
  --site-door          let this door use the network, so that it can be one of a site, and restart
  --site-server [NAME] set up a site's PostgreSQL here; doors reach it by NAME, or else as HOSTNAME.local
  --rollback           go back to the version before
  --uninstall          remove the program; people, key and settings are kept
  --uninstall --purge  remove those too
END
}

SOURCE=$(dirname "$(dirname "$(realpath "$0")")")
HOME_DIR=/opt/palmlock
SETTINGS=/etc/palmlock/settings.toml
KEY=/etc/palmlock/key
DATA=/var/lib/palmlock
CACHE=/var/cache/palmlock
BOOT=/boot/firmware

source "$SOURCE/deploy/installer/common.sh"
source "$SOURCE/deploy/installer/system.sh"
source "$SOURCE/deploy/installer/building.sh"
source "$SOURCE/deploy/installer/service.sh"
source "$SOURCE/deploy/installer/switching.sh"

install_or_upgrade() {
    local release old
    check_system
    install_packages
    make_account
    make_key_and_settings
    release=$HOME_DIR/releases/$(release_name)
    old=$(release_at current)
    [[ $release == "$old" ]] || find "$CACHE" -mindepth 1 -delete
    if ! { [[ -f $release/complete ]] || build "$release"; } || ! fetch_models "$release" || ! self_test "$release"; then
        prune
        fail "the new version failed its build or self-test${old:+, so the last one stays in place}"
    fi
    switch_to "$release"
    prune
    if [[ $old ]]; then
        say "palmlock is up to date"
    else
        say "Installed. Check $SETTINGS against your wiring: the door starts at the next boot."
    fi
}

ACTION=install RIG=pi5-filtered RIG_GIVEN='' PURGE='' REBOOT='' WAS_RUNNING=''
while (($#)); do
    case $1 in
    --rig)
        (($# > 1)) || fail "--rig needs the name of a file in config/"
        RIG=$(basename -s .toml "$2") RIG_GIVEN=yes
        shift
        ;;
    --apply | --rollback | --uninstall) ACTION=${1#--} ;;
    --site-door) ACTION=site-door ;;
    --site-server) exec "$SOURCE/deploy/site-server.sh" "${@:2}" ;;
    --purge) PURGE=yes ;;
    -h | --help) usage && exit ;;
    *) fail "unknown option '$1'; try --help" ;;
    esac
    shift
done
[[ ! $PURGE || $ACTION == uninstall ]] || fail "--purge goes with --uninstall"
((EUID == 0)) || fail "run this with sudo"

exec 9>/run/palmlock-install.lock
flock --nonblock 9 || fail "another install is under way"
SCRATCH=$(mktemp -d)
CREDENTIALS=$(mktemp -d -p /run) # in memory, since it may hold the key
trap 'rm -rf "$SCRATCH" "$CREDENTIALS"' EXIT
# A daemon that keeps failing is "activating", and is meant to run all the same.
if systemd_is_up && [[ $(systemctl is-active palmlock) == activ* ]]; then WAS_RUNNING=yes; fi

case $ACTION in
install) install_or_upgrade ;;
uninstall) uninstall ;;
site-door) allow_site ;;
apply | rollback)
    [[ $ACTION == apply ]] && name=current || name=previous
    release=$(release_at "$name")
    [[ $release ]] || fail "there is no $name version in $HOME_DIR"
    make_account
    ask "$release" lines >/dev/null || fail "nothing was applied; correct the settings before the door next starts"
    switch_to "$release"
    say "Done"
    ;;
esac
[[ ! $REBOOT ]] || say "The boot settings have changed: reboot to use them"
