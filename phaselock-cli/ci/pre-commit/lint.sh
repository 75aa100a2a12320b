#!/usr/bin/env bash
# Reports the findings that these files add. Usage: lint.sh [--project=FOLDER] FILE...
set -euo pipefail
folder=.
case ${1:-} in --project=*) folder=${1#*=} && shift ;; esac
top=$(pwd -P)
cd "$folder"
here=$(pwd -P)

files=()
for file in "$@"; do
    case $top/$file in "$here"/*) files+=("$top/$file") ;; esac
done
[ ${#files[@]} -gt 0 ] || exit 0
# Git's variables for a hook may be relative to the top, and a first commit has no HEAD.
base=$(cd "$top" && git rev-parse -q --verify "${PRE_COMMIT_FROM_REF:-HEAD}^{commit}") || base=
exec phaselock lint ${base:+--base "$base"} "${files[@]}"
