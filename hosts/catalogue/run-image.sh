#!/bin/sh
# run-image.sh BUILD ROOT [COMMAND...]: runs an image's process, with ROOT as its root folder.
# It is called in a new mount namespace, and shares all other namespaces with the role.
# shellcheck disable=SC2034 # $build/process uses these variables
set -eu
build=$1 root=$2 env=$(command -v env) unshare=$(command -v unshare)
shift 2
for folder in dev proc sys; do
  mkdir -p "$root/$folder"
  mount --rbind "/$folder" "$root/$folder"
done
# shellcheck source=/dev/null
. "$build/process"
