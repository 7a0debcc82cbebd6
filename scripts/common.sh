# Shared by the scripts in this folder: where things are, and how to speak to the user.
# shellcheck shell=bash disable=SC2034
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${QUERYGATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/querygate}
venv=$cache/venv
build=${QUERYGATE_BUILD:-$root/build}

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}
