# What the merge checks of all CI systems share. They run in the project's folder.
# shellcheck shell=bash

phaselock_source=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd -P)

fail() {
    printf 'phaselock: %s\n' "$1" >&2
    exit 2
}

# A branch could put a program that always passes anywhere in its own checkout.
require_outside_checkout() { # what it is, its path
    local top path
    top=$(git rev-parse --show-toplevel) || fail "this is no git checkout; check the repository out first"
    top=$(realpath "$top")
    for path in "$(realpath "$2")" "$(realpath "$(dirname "$2")")/$(basename "$2")"; do
        case $path/ in "$top"/*) fail "$1 lies in the checkout under review, at $path; keep it elsewhere" ;; esac
    done
}

# Sets `phaselock` to the command on PATH, or else to one built from the source around this script.
find_command() {
    require_outside_checkout "this check's own source" "$phaselock_source"
    if phaselock=$(command -v phaselock); then
        require_outside_checkout "the phaselock command" "$phaselock"
        return
    fi
    command -v cargo >/dev/null || fail "neither phaselock nor cargo is on PATH; install one in an earlier step"
    # Cargo and rustup read settings from the working folder, which must not be the branch's.
    (cd "$phaselock_source" && cargo build --locked --package phaselock-cli --bin phaselock --target-dir target >&2) ||
        fail "the phaselock command could not be built; see cargo's output above"
    phaselock=$phaselock_source/target/debug/phaselock
}

# Fetches the target branch as it is now, and the commit, each with all of its history. Sets `base`.
fetch_history() { # the target branch's name, the commit to check
    git check-ref-format "refs/heads/$1" || fail "the CI system named no valid target branch"
    [[ $2 =~ ^[0-9a-f]{40,64}$ ]] || fail "the CI system named no valid commit to check"
    # The full name cannot be shadowed by a tag such as `origin/main`.
    base=refs/remotes/origin/$1
    local flags=(--quiet --no-tags --no-recurse-submodules)
    [ "$(git rev-parse --is-shallow-repository)" = false ] || flags+=(--unshallow)
    git fetch "${flags[@]}" origin "+refs/heads/$1:$base" "$2" ||
        fail "the target branch and its history could not be fetched; the checkout must keep its credentials"
}
