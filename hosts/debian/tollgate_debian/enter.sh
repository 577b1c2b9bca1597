#!/bin/sh
# enter.sh SCRATCH WORKDIR [OUTSIDE INSIDE]... -- COMMAND...
# Runs in fresh namespaces. SCRATCH holds the links 0, 1, ... to the layers, the lowest first.
set -eu
cd "$1"
workdir=$2
shift 2

lower=0
n=1
while [ -e "$n" ]; do
  lower=$n:$lower
  n=$((n + 1))
done
mkdir memory root
mount -t tmpfs tmpfs memory
mkdir memory/upper memory/work
mount -t overlay overlay -o "lowerdir=$lower,upperdir=memory/upper,workdir=memory/work" root
mkdir -p root/dev
mount -t proc proc root/proc
mount --rbind /dev root/dev
mount --rbind /sys root/sys
rm -f root/etc/resolv.conf
cp /etc/resolv.conf /etc/hosts root/etc/

while [ "$1" != -- ]; do
  mkdir -p "root$2"
  mount --rbind "$1" "root$2"
  shift 2
done
shift
exec unshare --root=root --wd="$workdir" "$@"
