#!/usr/bin/env bash
# Dagster's UI, on loopback. There is no daemon beside it: on this machine cron alone starts runs.
set -euo pipefail

DAGSTER_HOME=$(everytab dagster-home)
export DAGSTER_HOME
exec dagster-webserver --host 127.0.0.1 --port 3000 --workspace "$PRODUCT/workspace.yaml"
