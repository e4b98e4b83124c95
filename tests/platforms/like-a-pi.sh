# shellcheck shell=bash
# A Debian system that the installer takes for a Pi, and that can be booted.
# shellcheck source=tests/platforms/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
need debootstrap git systemd-nspawn

# Raspberry Pi's own archive has these two packages and Debian's has not, so a local one offers stand-ins.
offer_stand_ins() {
    local root=$1 version=$2 module package
    mkdir -p "$root/srv/stand-ins"
    for module in lgpio picamera2; do
        package=$root/tmp/python3-$module
        install -D -m 644 -t "$package/usr/lib/python3/dist-packages" "$CHECKOUT/tests/support/stand_ins/$module.py"
        install -d -m 755 "$package/DEBIAN"
        printf '%s\n' "Package: python3-$module" "Version: $version" 'Architecture: all' 'Depends: python3' \
            'Maintainer: palmlock' 'Description: stand-in' >"$package/DEBIAN/control"
        dpkg-deb -Zgzip --build "$package" "$root/srv/stand-ins/$module.deb" >/dev/null
        cat "$package/DEBIAN/control"
        (cd "$root/srv/stand-ins" && printf '%s\n' "Filename: ./$module.deb" "Size: $(stat -c %s $module.deb)" \
            "SHA256: $(sha256sum <$module.deb | cut -d' ' -f1)" '')
    done >"$root/srv/stand-ins/Packages"
    echo 'deb [trusted=yes] file:/srv/stand-ins ./' >"$root/etc/apt/sources.list.d/stand-ins.list"
}

like_a_pi() {
    cp -a "$CHROOTS/$2" "$1"
    inside "$1" apt-get update -qq
    inside "$1" apt-get install -y -qq --no-install-recommends systemd systemd-sysv ca-certificates >/dev/null
    mkdir -p "$1/boot/firmware"
    printf '%s\n' camera_auto_detect=1 '[cm5]' dtoverlay=dwc2 >"$1/boot/firmware/config.txt"
    # pip trusts what this machine trusts.
    cp /etc/ssl/certs/ca-certificates.crt "$1/etc/host-certificates.crt"
    printf '%s\n' '[global]' 'cert = /etc/host-certificates.crt' >"$1/etc/pip.conf"
}

# boot ROOT SCRIPT: runs the script's stage `booted` under systemd, with no way out to any network.
boot() {
    local root=$1
    cat >"$root/etc/systemd/system/trial.service" <<END
[Unit]
After=multi-user.target
SuccessAction=poweroff
FailureAction=poweroff
[Service]
Type=oneshot
ExecStart=/src/tests/platforms/$2 booted
StandardOutput=truncate:/trial.log
END
    mkdir -p "$root/etc/systemd/system/palmlock.service.d"
    # No driver is loaded here, so the chip is an empty file, and the wire is a log.
    printf '%s\n' '[Service]' 'Environment=LGPIO_LOG=/var/cache/palmlock/wire' \
        'ExecStartPre=+/usr/bin/touch /dev/gpiochip4' >"$root/etc/systemd/system/palmlock.service.d/trial.conf"
    # The container shares this machine's clock, so the one call that would set it only leaves a note.
    mkdir -p "$root/etc/systemd/system/palmlock-clock@.service.d"
    printf '%s\n' '[Service]' 'ExecStart=' \
        'ExecStart=/opt/palmlock/current/venv/bin/python -I /src/tests/support/stand_ins/noting_clock.py' \
        >"$root/etc/systemd/system/palmlock-clock@.service.d/trial.conf"
    timeout 2400 systemd-nspawn --quiet --boot --register=no --keep-unit --private-network --console=read-only \
        --link-journal=no --directory "$root" -- systemd.wants=trial.service >"$root/boot.log"
    cat "$root/trial.log"
    [[ $(tail -n 1 "$root/trial.log") == "passed: booted" ]]
}

# fresh_pi ROOT SUITE: a new system, with this checkout in /src.
fresh_pi() {
    cached "$2" debian "$2"
    cached "$2-pi" like_a_pi "$2"
    rm -rf --one-file-system "$1"
    cp -a "$CHROOTS/$2-pi" "$1"
    copy_checkout "$1/src"
}
