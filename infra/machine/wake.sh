#!/usr/bin/env bash
# Run by cron every five minutes. Builds the wanted crawl, reports, and puts the machine and RDS back to sleep.
#
# $STATE outlives a reboot:  attempts (begun and not yet successful), report (not yet mailed), last.log
# $BOOT_STATE does not:      lock, began, finished (what this wake was asked for, once it is over)
set -uo pipefail
CONFIG=${CONFIG:-/etc/everytab}
# shellcheck source=/dev/null
source "$CONFIG/machine.env"
# shellcheck source=aws.sh
source "$CONFIG/aws.sh"

MOST_ATTEMPTS=5
CHORE_LIMIT=2h
RELEASED=0 ALREADY_LIVE=3
LOG=$STATE/last.log
# Until the settings have been read.
CRAWL="" SAMPLE="" REFRESH_SITES=false STAY_AWAKE=false MOST_HOURS=72

main() {
  exec 9>"$BOOT_STATE/lock" || exit 1
  flock --nonblock 9 || exit 0
  cd "$STATE" || exit 1

  local has_settings=true status=1
  load_settings 2>"$BOOT_STATE/settings.log" || has_settings=false
  if [[ -e $BOOT_STATE/finished ]]; then
    # Without the settings there is no telling whether the operator still wants the machine. It costs less asleep.
    if ! $has_settings || [[ $(<"$BOOT_STATE/finished") == "$(wanted)" ]]; then finish; fi
    rm "$BOOT_STATE/finished"
  fi
  [[ -e $BOOT_STATE/began ]] || date +%s >"$BOOT_STATE/began"

  # Counted before it begins, so that a build that takes the machine down with it is counted too.
  give_up_if_spent
  echo $(($(attempts) + 1)) >"$STATE/attempts" || give_up "the machine's disk is full or failing"
  if $has_settings; then
    build >"$LOG" 2>&1
    status=$?
  else
    cp "$BOOT_STATE/settings.log" "$LOG"
  fi

  case $status in
  "$RELEASED") everytab stats >"$STATE/report" 2>&1 ;;
  "$ALREADY_LIVE") ;;
  *)
    give_up_if_spent
    exit 1
    ;;
  esac
  if [[ -e $STATE/report ]]; then
    mail_operator "a new wall is live" <"$STATE/report" && rm "$STATE/report"
  fi
  if [[ $REFRESH_SITES == true ]]; then chore sites refresh; fi
  chore prune
  finish
}

wanted() { echo "$CRAWL $SAMPLE"; }

attempts() {
  local count
  count=$(cat "$STATE/attempts" 2>/dev/null)
  [[ $count =~ ^[0-9]+$ ]] && echo "$count" || echo 0
}

seconds_left() { echo $(($(<"$BOOT_STATE/began") + MOST_HOURS * 3600 - $(date +%s))); }

build() {
  start_database || return 1
  local left
  left=$(seconds_left)
  # To `timeout`, 0 means no limit.
  timeout --kill-after=2m $((left > 0 ? left : 1)) \
    "$PRODUCT/scripts/build-site" --crawl "$CRAWL" ${SAMPLE:+--sample "$SAMPLE"}
}

# The site is whole without these, so a failure is reported and left to the next wake.
chore() {
  if ! timeout --kill-after=2m "$CHORE_LIMIT" everytab "$@" >"$STATE/chore.log" 2>&1; then
    tail -n 60 "$STATE/chore.log" | mail_operator "everytab $* failed"
  fi
}

give_up_if_spent() {
  if (($(seconds_left) <= 0)); then give_up "the build was ended after $MOST_HOURS hours"; fi
  if (($(attempts) >= MOST_ATTEMPTS)); then give_up "the build failed $MOST_ATTEMPTS times"; fi
}

give_up() {
  {
    printf '%s\n\n' "The site is as it was, and the next wake goes on with the finished work. The last attempt ended:"
    tail -n 60 "$LOG"
  } 2>&1 | mail_operator "$1"
  finish
}

finish() {
  rm -f "$STATE/attempts" "$BOOT_STATE/began"
  wanted >"$BOOT_STATE/finished"
  [[ $STAY_AWAKE == true ]] || stop_everything
  exit
}

main
