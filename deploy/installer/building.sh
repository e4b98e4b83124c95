# shellcheck shell=bash
# Builds and tests a release in a folder of its own, beside the running one.

MODELS=venv/share/palmlock/models

# The same source on the same system gives the same name, so a second run builds nothing.
release_name() {
    (
        cd "$SOURCE"
        /usr/bin/python3 -c 'import sys, numpy; print(sys.version_info[:2], numpy.__version__)'
        find pyproject.toml pipeline device deploy config -type f -not -path '*/__pycache__/*' -print0 |
            LC_ALL=C sort -z | xargs -0 sha256sum
    ) | sha256sum | cut -c1-12
}

# Callers test the result, which turns `set -e` off in here: hence the chains.
build() {
    local release=$1
    say "Building $release"
    rm -rf "$release" &&
        /usr/bin/python3 -m venv --system-site-packages "$release/venv" &&
        /usr/bin/python3 -c 'import numpy; print(f"numpy=={numpy.__version__}")' >"$release/numpy.txt" &&
        "$release/venv/bin/pip" install --quiet --no-cache-dir --only-binary :all: \
            --constraint "$SOURCE/deploy/constraints.txt" --constraint "$release/numpy.txt" "$SOURCE" &&
        cp -r "$SOURCE/deploy" "$SOURCE/config" "$release/" &&
        chmod -R u=rwX,go=rX "$release" &&
        sync -f "$release" &&
        touch "$release/complete"
}

# Into the release, where the service can read it. The last release's copy saves a download.
fetch_models() {
    local fetch=(env PALMLOCK_MODELS="$1/$MODELS" PIP_NO_CACHE_DIR=1 "$1/venv/bin/palmlock" models fetch)
    "${fetch[@]}" --from "$HOME_DIR/current/$MODELS" &>/dev/null || "${fetch[@]}" >/dev/null ||
        say "Warning: without the landmark model, the door sees a hand only with its fingers spread"
}

# Touches no pin, camera or stored hand, so the running door carries on meanwhile.
self_test() {
    local bin=$1/venv/bin
    say "Testing it, and compiling the matcher: this takes some minutes"
    as_service "$bin/python" -c 'import picamera2, lgpio, cv2' &&
        ask "$1" lines >/dev/null &&
        as_service "$bin/palmlock" demo --json --no-picture >/dev/null
}

prune() {
    local release
    for release in "$HOME_DIR"/releases/*; do
        [[ $release == "$(release_at current)" || $release == "$(release_at previous)" ]] || rm -rf "$release"
    done
}
