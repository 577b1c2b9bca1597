#!/bin/sh
# mount-layers.sh BUILDS COMMAND...: in a microVM, lays the disks of layers.nix over the Nix store, points the link
# BUILDS and the PATH at their contents, and runs the command.
set -eu
builds=$1
shift
mounts=/run/tollgate-layers
lower=/nix/store

for disk in /sys/block/vd*; do
  serial=$(cat "$disk/serial")
  case $serial in layer-*)
    mkdir -p "$mounts/$serial"
    mount -t erofs -o ro "/dev/${disk##*/}" "$mounts/$serial"
    # No store path is in two layers, so their order does not matter.
    lower=$mounts/$serial/nix/store:$lower
    ;;
  esac
done

if [ "$lower" != /nix/store ]; then
  mount -t overlay overlay -o "ro,lowerdir=$lower" /nix/store
  ln -sfn "$(readlink "$mounts/layer-builds$builds")" "$builds"
  PATH=$(readlink "$mounts/layer-builds$builds-programs")/bin
fi
exec "$@"
