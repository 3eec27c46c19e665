#!/bin/sh
# Finds the first commit on which PROBE fails, without touching your work tree.
set -eu
[ $# -ge 3 ] || { echo "usage: bisect.sh GOOD BAD PROBE [ARGUMENT...]" >&2; exit 2; }
good=$(git rev-parse --verify "$1^{commit}")
bad=$(git rev-parse --verify "$2^{commit}")
shift 2

repository=$PWD
tree=$(mktemp -d)
git worktree add --quiet --detach "$tree" "$good"
trap 'cd "$repository" && git worktree remove --force "$tree"' EXIT
trap 'exit 130' INT TERM
cd "$tree"

"$@" || { echo "The probe fails on GOOD too. Go further back, or mend the probe." >&2; exit 1; }
git checkout --quiet --force "$bad"
if "$@"; then echo "The probe passes on BAD, so it does not show the fault." >&2; exit 1; fi

git bisect start "$bad" "$good"
git bisect run "$@"
