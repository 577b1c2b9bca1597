#!/bin/busybox sh
# shellcheck shell=dash
# The initrd of a guest: stacks the disks layer0, layer1, ... under a tmpfs, and becomes the agent.
set -eu
# Power off on an error. If init exited, the kernel's panic would push the cause off the end of the log.
trap '/bin/busybox poweroff -f' EXIT
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /memory /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
while read -r module; do insmod "/modules/$module"; done </modules/order

for disk in /sys/block/vd*; do
  serial=$(cat "$disk/serial")
  case $serial in layer*)
    mkdir "/$serial"
    mount -t erofs -o ro "/dev/${disk##*/}" "/$serial"
    ;;
  esac
done
lower=/layer0
n=1
while [ -e "/layer$n" ]; do
  lower=/layer$n:$lower
  n=$((n + 1))
done
mount -t tmpfs tmpfs /memory
mkdir /memory/upper /memory/work
mount -t overlay overlay -o "lowerdir=$lower,upperdir=/memory/upper,workdir=/memory/work" /root

mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tracefs tracefs /sys/kernel/tracing
mount -t securityfs securityfs /sys/kernel/security
mkdir /dev/pts /dev/shm
mount -t devpts devpts /dev/pts
mount -t tmpfs tmpfs /dev/shm
mkdir -p /root/dev
for folder in proc sys dev; do mount --move "/$folder" "/root/$folder"; done
# PYTHONPATH comes from the kernel's command line.
export PATH=/usr/sbin:/usr/bin:/bin
exec switch_root /root /usr/bin/python3 -m tollgate_agent --port agent
