#!/bin/bash
# Runs the camera driver on the real picamera2 and libcamera, over libcamera's virtual cameras.
# shellcheck source=tests/platforms/common.sh
source "$(dirname "$0")/common.sh"
need debootstrap

# Trixie's own libcamera is too old for picamera2, and its virtual cameras stall.
with_libcamera() {
    cp -a "$CHROOTS/trixie" "$1"
    sed -i 'p; s/ trixie / trixie-backports /' "$1/etc/apt/sources.list"
    inside "$1" apt-get update -qq
    inside "$1" apt-get install -y -qq --no-install-recommends -t trixie-backports \
        python3-libcamera python3-prctl libarchive13t64 >/dev/null
    dependencies "$1/opt/site" 3.13 numpy==2.2.4 jsonschema
    local install=("$PYTHON" -m pip install --quiet --no-compile --no-deps --target "$1/opt/camera")
    "${install[@]}" --python-version 3.13 --only-binary :all: \
        picamera2==0.3.38 simplejpeg videodev2 av piexif libarchive-c tqdm
    "${install[@]}" pidng
}

cached trixie debian trixie
cached libcamera with_libcamera
root=$CHROOTS/libcamera
copy_checkout "$root/src"
inside "$root" env PYTHONPATH=/src/pipeline:/src/device:/opt/site:/opt/camera 'LIBCAMERA_LOG_LEVELS=*:FATAL' \
    python3 /src/tests/platforms/virtual_cameras.py
