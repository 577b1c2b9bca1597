#!/bin/sh
# run-image.sh BUILD ROOT [COMMAND...]: runs in a mount namespace of its own. The role is the container.
# shellcheck disable=SC2034 # the build's file reads these
set -eu
build=$1 root=$2 env=$(command -v env) unshare=$(command -v unshare)
shift 2
for folder in dev proc sys; do
  mkdir -p "$root/$folder"
  mount --rbind "/$folder" "$root/$folder"
done
# shellcheck source=/dev/null
. "$build/process"
