#!/bin/sh
# Fills $out with Linux's source and a configured build folder, so that a trial does nothing but compile.
set -eu
: "${out:?}"
source=$(linux-source 2>/dev/null || echo /usr/src/linux-source-*.tar.xz)
mkdir -p "$out/linux" prepared

# Most of the source is code that allnoconfig never compiles. Its Kconfig files have to stay.
set --
for folder in 'arch/[!x]*' drivers/gpu drivers/media drivers/net drivers/scsi drivers/staging sound; do
  set -- "$@" "--exclude=linux-*/$folder/*.[chS]"
done
tar -xf "$source" -C "$out/linux" --strip-components=1 --no-same-owner --anchored "$@" \
  --exclude='linux-*/arch/*/boot/dts' --exclude='linux-*/tools/perf' --exclude='linux-*/tools/testing' \
  --exclude='linux-*/Documentation/*/*'

make -s -C "$out/linux" O="$PWD/prepared" allnoconfig prepare
tar -cf "$out/prepared.tar" -C prepared .
