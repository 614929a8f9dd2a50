#!/usr/bin/env bash
# with-settings.sh COMMAND...: runs it as cron would run a build.
set -euo pipefail
CONFIG=${CONFIG:-/etc/everytab}
# shellcheck source=/dev/null
source "$CONFIG/machine.env"
# shellcheck source=aws.sh
source "$CONFIG/aws.sh"

load_settings
cd "$STATE"
exec "$@"
