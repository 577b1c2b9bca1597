#!/bin/sh
# Puts the data disk under dm-crypt and takes it out again. Either way it gets a new file system, made as the
# harness makes the first, so both sides of a ratio use the same blocks of the same disk.
set -eu
data=/var/lib/tollgate
mapped=/dev/mapper/tollgate
# By the serial number that the harness gave it, since whatever this names is erased.
serial=$(grep -lx data /sys/block/vd*/serial)
serial=${serial%/serial}
raw=/dev/${serial##*/}
# Not every guest has udev to make the device's node.
export DM_DISABLE_UDEV=1

renew() {
  mke2fs -q -F -t ext4 -T big -b 4096 -E lazy_itable_init=1,lazy_journal_init=1,nodiscard "$1"
  mount -t ext4 -o noinit_itable "$1" $data
}

# Writes a new marker into the file $1, and finds the block that it went to.
mark() {
  read -r marker </proc/sys/kernel/random/uuid
  echo "$marker" >"$data/$1"
  block=$(filefrag -e -s -b4096 "$data/$1" | sed -n 's/^ *0:[^:]*: *\([0-9]*\)\.\..*/\1/p')
}

# Whether that block of the device $1 holds the marker. A block that cannot be read ends the script.
holds() {
  dd if="$1" of="block.$$" bs=4096 skip="$block" count=1 iflag=direct status=none && [ -s "block.$$" ] || exit 2
  grep -qaF "$marker" "block.$$"
}

case $1 in
encrypt)
  umount $data
  modprobe dm-crypt
  # LUKS has the same data path, and a header that would move the blocks.
  cryptsetup open --batch-mode --type plain --cipher "$2" --key-size "$3" --sector-size 4096 \
    --key-file /dev/urandom "$raw" tollgate
  renew $mapped
  ;;
restore)
  ! mountpoint -q $data || umount $data
  [ ! -e $mapped ] || cryptsetup close tollgate
  renew "$raw"
  ;;
read-back)
  mark "$1"
  holds $mapped
  ;;
read-raw)
  mark "$1"
  holds $mapped
  holds "$raw" || { echo "the marker is absent from $raw" && exit 1; }
  ;;
esac
