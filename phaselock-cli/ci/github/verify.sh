#!/usr/bin/env bash
# The merge check on GitHub. action.yml passes the event's values in the environment, where a
# branch's name cannot become code.
set -euo pipefail
# shellcheck source=phaselock-cli/ci/common.sh
. "$(dirname "$0")/../common.sh"

case ${GITHUB_EVENT_NAME:-} in
# The branch's own commit is what was reviewed. GitHub's trial merge changes with every push to the base.
pull_request | pull_request_target) target=${PULL_BASE:-} head=${PULL_HEAD:-} ;;
# A group's own base may be an entry that is not merged yet, whose signers and policy must not count.
merge_group) target=${QUEUE_BASE#refs/heads/} head=${QUEUE_HEAD:-} ;;
*) fail "the event '${GITHUB_EVENT_NAME:-}' names no base; run this on pull_request and merge_group" ;;
esac

find_command
fetch_history "$target" "$head"
status=0
"$phaselock" verify --base "$base" --head "$head" --format github || status=$?
if [ "$status" -le 1 ] && [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then
    "$phaselock" verify --base "$base" --head "$head" --format markdown >>"$GITHUB_STEP_SUMMARY" ||
        [ $? = 1 ] || fail "the summary could not be written"
fi
exit "$status"
