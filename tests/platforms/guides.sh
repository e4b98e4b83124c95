#!/bin/bash
# Installs a door on Debian under systemd-nspawn, and types the guides' commands at it.
# Usage: guides.sh [bookworm|trixie]
# shellcheck source=tests/platforms/like-a-pi.sh
source "$(dirname "$0")/like-a-pi.sh"

root=$CHROOTS/guides-trial
fresh_pi "$root" "${1:-trixie}"
offer_stand_ins "$root" 0.3.38-1
inside "$root" /src/tests/platforms/guide-steps.sh installing
boot "$root" guide-steps.sh
rm -rf --one-file-system "$root"
echo "The guides passed."
