#!/bin/sh
# What the platform ssh runs on a host, as root. Everything else comes from the role's image.
#   CONNECTION CACHE missing DIGEST...                 prints the layers that the cache lacks
#   CONNECTION CACHE store DIGEST                      unpacks a layer from standard input
#   CONNECTION CACHE enter DIGEST... -- NAME=VALUE... COMMAND...
set -eu
PATH=$PATH:/usr/sbin:/sbin:/run/current-system/sw/bin
connection=$1 cache=$2 verb=$3
shift 3
umask 022
mkdir -p "$cache"
# An image may hold set-user-id programs.
mkdir -p "$cache/layers" "$cache/work"
chmod 700 "$cache/layers" "$cache/work"
cd "$cache/work"

if [ "$verb" = missing ]; then
  for digest; do [ -d "../layers/$digest" ] || echo "missing $digest"; done
  exit
fi

work=$(mktemp -d "$PWD/XXXXXXXX")
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT PIPE TERM
cd "$work"

if [ "$verb" = store ]; then
  cat >layer.tar
  echo "$1  layer.tar" | sha256sum -c >/dev/null
  mkdir layer
  tar -xpf layer.tar -C layer
  sync
  mv -T layer "../../layers/$1" || [ -d "../../layers/$1" ]
  exit
fi

lower=
n=0
while [ "$1" != -- ]; do
  ln -s "../../layers/$1" $n
  lower=$n${lower:+:$lower}
  n=$((n + 1))
  shift
done
shift
mkdir data memory root
# These mounts are private, so the clean-up above never meets them.
# shellcheck disable=SC2016
unshare --mount sh -ec '
  mount -t tmpfs tmpfs memory
  mkdir memory/upper memory/work
  mount -t overlay overlay -o "lowerdir=$1,upperdir=memory/upper,workdir=memory/work" root
  shift
  mkdir -p root/dev root/var/lib/tollgate
  mount --bind data root/var/lib/tollgate
  mount -t proc proc root/proc
  mount -t sysfs sysfs root/sys
  mount --rbind /dev root/dev
  for folder in dev/shm run tmp; do mount -t tmpfs tmpfs "root/$folder"; done
  exec chroot root /usr/bin/env -i "$@"
' sh "$lower" "SSH_CONNECTION=$connection" "$@"
