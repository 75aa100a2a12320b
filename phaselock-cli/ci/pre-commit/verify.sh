#!/usr/bin/env bash
# Checks the commit that is being pushed. Usage: verify.sh [--project=FOLDER] [--base=REF]
set -euo pipefail
folder=. base=
for word in "$@"; do
    case $word in
    --project=*) folder=${word#*=} ;;
    --base=*) base=${word#*=} ;;
    *) echo "phaselock: unknown argument '$word'; use --project=FOLDER or --base=REF" >&2 && exit 2 ;;
    esac
done

# In a fork, `upstream` is where the work is merged, whichever remote it is pushed to.
for remote in upstream "${PRE_COMMIT_REMOTE_NAME:-origin}" origin; do
    for name in HEAD main master trunk develop; do
        if [ -z "$base" ] && git show-ref --quiet --verify "refs/remotes/$remote/$name"; then
            base=refs/remotes/$remote/$name
        fi
    done
done
if [ -z "$base" ]; then
    echo "phaselock: no remote's default branch is known here; fetch it, or give --base=REF" >&2
    exit 2
fi
cd "$folder"
exec phaselock verify --base "$base" --head "${PRE_COMMIT_TO_REF:-HEAD}"
