#!/usr/bin/env bash
# The merge check on GitLab. It leaves its summary in the file that its argument names.
set -euo pipefail
# shellcheck source=phaselock-cli/ci/common.sh
. "$(dirname "$0")/../common.sh"

[ -n "${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:-}" ] ||
    fail "this pipeline names no base; run the job in a merge request pipeline"
[ "${CI_MERGE_REQUEST_PROJECT_ID:-}" = "${CI_PROJECT_ID:-}" ] ||
    fail "this pipeline runs in a fork, whose target branch is its own; run it in the parent project"

case ${CI_MERGE_REQUEST_EVENT_TYPE:-} in
# The branch's own commit is what was reviewed, and the checkout is a trial merge of it.
merged_result) head=${CI_MERGE_REQUEST_SOURCE_BRANCH_SHA:-} ;;
*) head=${CI_COMMIT_SHA:-} ;;
esac

find_command
fetch_history "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" "$head"
status=0
"$phaselock" verify --base "$base" --head "$head" || status=$?
if [ "$status" -le 1 ] && [ $# -gt 0 ]; then
    # The branch may hold a link under this name.
    rm -f -- "$1"
    "$phaselock" verify --base "$base" --head "$head" --format markdown >"$1" ||
        [ $? = 1 ] || fail "the summary could not be written"
fi
exit "$status"
