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

with_python() {
    cp -a "$CHROOTS/bookworm" "$1"
    inside "$1" apt-get install -y -qq --no-install-recommends python3 >/dev/null
    dependencies "$1/opt/site" 3.11 numpy==1.24.2
}

# Both sides get the same versions of everything, so that only the processor differs.
pins=$(sha256sum <"$CHECKOUT/deploy/constraints.txt" | cut -c1-8)
cached bookworm debian bookworm
cached "native-$pins" with_python
cached aarch64 arm_debian
cached "aarch64-packages-$pins" dependencies 3.11 numpy==1.24.2 --platform=manylinux{2014,_2_27,_2_28,_2_34}_aarch64

native=$CHROOTS/native-$pins
copy_checkout "$native/src"
inside "$native" env PYTHONPATH=/src/pipeline:/opt/site NUMBA_CACHE_DIR=/src/cache-here \
    python3 /src/tests/platforms/kernels.py record /src/expected
PYTHONPATH=$native/src/pipeline:$CHROOTS/aarch64-packages-$pins NUMBA_CACHE_DIR=$native/src/cache-arm \
    qemu-aarch64-static -L "$CHROOTS/aarch64" -cpu cortex-a76 "$CHROOTS/aarch64/usr/bin/python3.11" \
    "$HERE/kernels.py" compare "$native/src/expected"
