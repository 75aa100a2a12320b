#!/bin/sh
# Installs the phaselock command from a release, after checking its SHA-256.
#
#   install.sh [--from URL_OR_FOLDER] [--to FOLDER]
#
# --from, or PHASELOCK_RELEASE, is where the release's files are. The copy of this script that comes
# with a release knows that already. --to, or PHASELOCK_INSTALL_DIR, is ~/.local/bin by default.
set -eu

own_release=''

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

fetch() {
    case $from in
    https://*) curl -fsSL --proto '=https' --retry 4 -o "$work/$1" "$from/$1" ;;
    *://*) curl -fsSL --retry 4 -o "$work/$1" "$from/$1" ;;
    *) cp "$from/$1" "$work/$1" ;;
    esac || fail "could not get $1 from $from"
}

sha256() {
    if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

# Nothing runs until the last line, so a download that is cut short does nothing.
main() {
    from=${PHASELOCK_RELEASE:-$own_release}
    to=${PHASELOCK_INSTALL_DIR:-$HOME/.local/bin}
    while [ $# -gt 0 ]; do
        case $1:${2:-} in
        --from:?*) from=$2 ;;
        --to:?*) to=$2 ;;
        *) fail "usage: install.sh [--from URL_OR_FOLDER] [--to FOLDER]" ;;
        esac
        shift 2
    done
    [ -n "$from" ] || fail "say where the release is, with --from URL_OR_FOLDER"

    system=$(uname -s) program=phaselock
    case $system in MINGW* | MSYS* | CYGWIN*) system=Windows_NT program=phaselock.exe ;; esac
    archive=phaselock-$system-$(uname -m).tar.gz
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT

    fetch SHA256SUMS
    expected=$(tr -d '\r' <"$work/SHA256SUMS" | awk -v name="$archive" '$2 == name { print $1 }')
    [ -n "$expected" ] || fail "the release has no $archive; build Phaselock from source"
    fetch "$archive"
    [ "$(sha256 <"$work/$archive")" = "$expected" ] || fail "$archive does not match its SHA-256; nothing was installed"
    tar -xzf "$work/$archive" -C "$work" "$program"

    # A rename leaves a running hook its old file, and never shows a new hook half of one.
    mkdir -p "$to"
    cp "$work/$program" "$to/.$program.new"
    version=$("$to/.$program.new" --version) || {
        rm -f "$to/.$program.new"
        fail "the binary does not run on this system; nothing was installed"
    }
    mv -f "$to/.$program.new" "$to/$program"
    echo "Installed $version in $to. Run 'phaselock init' in your project."
    case :$PATH: in *":$to:"*) ;; *) echo "Add $to to PATH first, so that hooks find it." ;; esac
}

main "$@"
