#!/bin/bash
# Runs the kernels on an emulated Cortex-A76 with Bookworm's Python and the installer's packages,
# and compares the results with this machine's. It says nothing about speed.
# shellcheck source=tests/platforms/common.sh
source "$(dirname "$0")/common.sh"
need debootstrap qemu-aarch64-static

# Unpacking is enough to run Python, so no binfmt handler is needed.
arm_debian() {
    debootstrap --foreign --arch=arm64 --variant=minbase --include=python3,libstdc++6 bookworm "$1" >/dev/null
    for package in "$1"/var/cache/apt/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$1"
    done
}

packages=aarch64-packages-$(sha256sum <"$CHECKOUT/deploy/constraints.txt" | cut -c1-8)
cached aarch64 arm_debian
cached "$packages" dependencies 3.11 numpy==1.24.2 --platform=manylinux{2014,_2_27,_2_28,_2_34}_aarch64

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
copy_checkout "$work/src"
PYTHONPATH=$work/src/pipeline NUMBA_CACHE_DIR=$work/here "$PYTHON" "$HERE/kernels.py" record "$work/expected"
PYTHONPATH=$work/src/pipeline:$CHROOTS/$packages NUMBA_CACHE_DIR=$work/arm \
    qemu-aarch64-static -L "$CHROOTS/aarch64" -cpu cortex-a76 "$CHROOTS/aarch64/usr/bin/python3.11" \
    "$HERE/kernels.py" compare "$work/expected"
