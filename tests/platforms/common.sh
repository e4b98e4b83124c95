# shellcheck shell=bash
# Shared by the scripts that test on other systems. They need root and debootstrap.
set -euo pipefail

HERE=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
CHECKOUT=$(realpath "$HERE/../..")
CHROOTS=${PALMLOCK_CHROOTS:-$HOME/.cache/palmlock-chroots}
PYTHON=${PYTHON:-$CHECKOUT/.venv/bin/python}

need() {
    ((EUID == 0)) || { echo "$0 needs root" >&2 && exit 2; }
    for program; do
        command -v "$program" >/dev/null || { echo "$0 needs $program" >&2 && exit 2; }
    done
    mkdir -p "$CHROOTS"
}

# cached NAME FUNCTION [ARGUMENT...]: FUNCTION fills the folder that it gets as its first argument.
cached() {
    local folder=$CHROOTS/$1
    [[ ! -d $folder ]] || return 0
    echo "Making $folder"
    rm -rf --one-file-system "$folder.partial"
    "$2" "$folder.partial" "${@:3}"
    mv "$folder.partial" "$folder"
}

debian() { debootstrap --variant=minbase "$2" "$1" >/dev/null; }

# The mounts live in a namespace of their own, so none is ever left behind.
inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork sh -c 'mount -t proc proc "$1/proc" && exec chroot "$@"' - "$1" \
        env -i PATH=/usr/local/bin:/usr/sbin:/usr/bin LANG=C.UTF-8 HOME=/root DEBIAN_FRONTEND=noninteractive \
        ${PIP_INDEX_URL:+"PIP_INDEX_URL=$PIP_INDEX_URL"} ${https_proxy:+"https_proxy=$https_proxy"} "${@:2}"
}

copy_checkout() {
    rm -rf "$1"
    mkdir -p "$1"
    tar -C "$CHECKOUT" --exclude __pycache__ -c pyproject.toml README.md pipeline device config deploy docs \
        tests/platforms tests/support/stand_ins | tar -C "$1" -x
}

# dependencies TARGET PYTHON_VERSION [PIP_ARGUMENT...]: the versions that the installer takes.
dependencies() {
    local version=$2 pins
    pins=$(mktemp)
    # pip judges markers by the Python that it runs on, so the other version's lines go.
    sed "s/; python_version == \"$version\"//; /python_version/d" "$CHECKOUT/deploy/constraints.txt" >"$pins"
    "$PYTHON" -m pip install --quiet --no-compile --no-warn-conflicts --target "$1" --python-version "$version" \
        --only-binary :all: --requirement "$pins" "${@:3}"
    rm "$pins"
}
