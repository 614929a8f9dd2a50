#!/usr/bin/env bash
# Run by cloud-init, as root, at every boot. Sets the machine up until that has worked once.
# Without cron nothing else would stop the machine, so a failure here does.
set -uo pipefail
CONFIG=${CONFIG:-/etc/everytab}
# shellcheck source=/dev/null
source "$CONFIG/machine.env"
# shellcheck source=aws.sh
source "$CONFIG/aws.sh"

[[ -e $CONFIG/is-set-up ]] && exit 0

set_up() {
  mkdir -p "$PRODUCT" &&
    aws s3 cp --only-show-errors "$ARCHIVE" "$CONFIG/everytab.tar.gz" &&
    tar -xzf "$CONFIG/everytab.tar.gz" -C "$PRODUCT" &&
    timeout 30m "$PRODUCT/infra/machine/set-up.sh"
}

# A new role's rights take a moment to arrive, and a package mirror may fail once.
for _ in 1 2 3; do
  if set_up >"$CONFIG/set-up.log" 2>&1; then
    touch "$CONFIG/is-set-up"
    exit 0
  fi
  sleep "$POLL_S"
done
tail -n 60 "$CONFIG/set-up.log" | mail_operator "the machine could not set itself up"
stop_everything
exit 1
