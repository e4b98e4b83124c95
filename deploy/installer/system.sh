# shellcheck shell=bash
# Prepares the system: packages, the service's account, the key and the settings.

# picamera2 must match the system's libcamera, and numpy must match picamera2.
PACKAGES=(python3-picamera2 python3-lgpio python3-numpy python3-venv)

check_system() {
    local codename
    codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
    [[ $codename == bookworm || $codename == trixie ]] ||
        fail "this needs Raspberry Pi OS Bookworm or Trixie, not '$codename'"
    [[ $(dpkg --print-architecture) == *64 ]] || fail "this needs the 64-bit Raspberry Pi OS"
    [[ -f $BOOT/config.txt ]] ||
        fail "there is no $BOOT/config.txt, so this is not a Raspberry Pi; 'make demo' runs anywhere"
    [[ -f $SOURCE/pyproject.toml ]] || fail "run this from a checkout of palmlock"
    [[ -f $SOURCE/config/$RIG.toml ]] ||
        fail "no rig '$RIG'; choose one of: $(basename -s .toml "$SOURCE"/config/*.toml | xargs)"
}

picamera2_version() { dpkg-query -W -f '${Version}' python3-picamera2 2>/dev/null || true; }

install_packages() {
    local installed oldest
    oldest=$(grep -oP 'picamera2>=\K[0-9.]+' "$SOURCE/pyproject.toml")
    installed=$(dpkg-query -W -f '${db:Status-Status}\n' "${PACKAGES[@]}" 2>/dev/null | grep -cx installed || true)
    ((installed < ${#PACKAGES[@]})) || dpkg --compare-versions "$(picamera2_version)" lt "$oldest" || return 0
    say "Installing ${PACKAGES[*]}"
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${PACKAGES[@]}"
    dpkg --compare-versions "$(picamera2_version)" ge "$oldest" ||
        fail "this needs picamera2 $oldest or later, and apt has only $(picamera2_version): update Raspberry Pi OS"
}

make_account() {
    groupadd --system --force gpio
    getent passwd palmlock >/dev/null ||
        useradd --system --user-group --home-dir "$DATA" --no-create-home --shell /usr/sbin/nologin palmlock
    usermod --append --groups video,gpio palmlock
    install -d -m 755 /etc/palmlock "$HOME_DIR/releases"
    install -d -m 750 -o palmlock -g palmlock "$DATA" "$CACHE"
    chown palmlock: "$SCRATCH"
}

make_key_and_settings() {
    if [[ -e $KEY || -L $KEY ]]; then
        :
    elif [[ -e $DATA/palmlock.db ]]; then
        say "Warning: $DATA has a store but $KEY is absent. A new key would not open it, so none is made."
    else
        (umask 077 && /usr/bin/python3 -c 'import secrets; print(secrets.token_hex(32))' | put "$KEY")
    fi
    if [[ ! -e $SETTINGS ]]; then
        put "$SETTINGS" <"$SOURCE/config/$RIG.toml"
    elif [[ $RIG_GIVEN ]]; then
        say "$SETTINGS exists and is kept; --rig counts only for a first install"
    fi
}
