#!/bin/bash
# Runs deploy/install.sh for real in Debian chroots, then boots each under systemd-nspawn to try the unit.
# Usage: install-test.sh [bookworm] [trixie]
# shellcheck source=tests/platforms/like-a-pi.sh
source "$(dirname "$0")/like-a-pi.sh"
RELEASED=b7eb740 # 0.1.0, which doors are upgraded from

(($#)) || set -- bookworm trixie
for suite; do
    root=$CHROOTS/$suite-trial
    fresh_pi "$root" "$suite"
    git -C "$CHECKOUT" archive --prefix=released/ $RELEASED | tar -C "$root" -x
    offer_stand_ins "$root" 0.3.18-1
    inside "$root" /src/tests/platforms/install-steps.sh outdated
    offer_stand_ins "$root" 0.3.38-1
    inside "$root" /src/tests/platforms/install-steps.sh installing
    inside "$root" /src/tests/platforms/install-steps.sh upgrading
    boot "$root" install-steps.sh
    inside "$root" /src/tests/platforms/install-steps.sh removing
    rm -rf --one-file-system "$root"
    echo "$suite: the installer and the unit passed"
done
