# shellcheck shell=bash
# Shared by the scripts that run inside a trial system.
set -Eeuo pipefail
trap 'echo "FAILED at line $LINENO: $BASH_COMMAND"' ERR
[[ -d /srv/stand-ins ]] || { echo "this runs only inside a trial system" >&2 && exit 2; }

WIRE=/var/cache/palmlock/wire
CAMERAS=/etc/systemd/system/palmlock.service.d/cameras.conf

step() { echo "--- $*"; }
refused() { if "$@"; then return 1; fi; }

# The infrared pulses steadily only once the cameras give frames.
watching() {
    local before
    before=$(grep -c '^write 27 1' $WIRE || true)
    sleep 3
    (($(grep -c '^write 27 1' $WIRE) > before + 15)) && [[ $(systemctl show -P StatusText palmlock) == ready ]]
}

eventually() {
    local deadline=$((SECONDS + 300))
    while ((SECONDS < deadline)); do
        if "$@"; then return; fi
        sleep 0.1
    done
    return 1
}

enrol() {
    /opt/palmlock/current/venv/bin/python - <<'END'
import cv2
from handid.synthetic import Hand, Pose, render
for n in range(4):
    frames = render(Hand(1), Pose.random(n), seed=n)
    cv2.imwrite(f"/root/ir{n}.png", frames.ir)
    cv2.imwrite(f"/root/visible{n}.png", frames.visible)
END
    palmlock enroll "Resident A" --ir=/root/ir{0,1,2}.png --visible=/root/visible{0,1,2}.png
}

attach_cameras() {
    printf '%s\n' '[Service]' 'Environment=PYTHONPATH=/src/tests/support/stand_ins/with_cameras' >$CAMERAS
    systemctl daemon-reload
    systemctl restart palmlock
}
