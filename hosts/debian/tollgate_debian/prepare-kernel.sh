#!/bin/sh
# prepare-kernel.sh RELEASE: from an unpacked kernel package, writes vmlinux, initrd and the module index to /out.
set -eu
release=$1
image=/boot/vmlinuz-$release config=/boot/config-$release
# Newer packages leave it to their scripts to copy these to /boot.
[ -e "$image" ] || image=/usr/lib/modules/$release/vmlinuz config=/usr/lib/modules/$release/config

# QEMU enters an uncompressed kernel directly (PVH), which saves seconds under emulation.
# The numbers are fields of the x86 boot protocol: setup_sects, payload_offset and payload_length.
field() { od -An -tu"$2" -j"$1" -N"$2" "$image"; }
if grep -qx CONFIG_PVH=y "$config"; then
  start=$((($(field 497 1) + 1) * 512 + $(field 584 4)))
  size=$(field 588 4)
  # The kernel's build appends the uncompressed size, four bytes, to every format but gzip.
  grep -qx CONFIG_KERNEL_GZIP=y "$config" || size=$((size - 4))
  tail -c +$((start + 1)) "$image" | head -c $((size)) | zstd -d >/out/vmlinux
else
  cp "$image" /out/vmlinux
fi

depmod "$release"
mkdir -p "/out/index/usr/lib/modules/$release"
cp "/usr/lib/modules/$release"/modules.* "/out/index/usr/lib/modules/$release"

cd "$(mktemp -d)"
mkdir bin modules
cp /usr/bin/busybox bin/
install /scripts/init.sh init
modprobe -S "$release" --show-depends -a virtio_pci virtio_blk virtio_console virtio_net erofs overlay |
  sed -n 's/^insmod //p' | while read -r file _; do
  module=$(basename "$file" .xz)
  if [ ! -e "modules/$module" ]; then
    zstd -dcf "$file" >"modules/$module"
    echo "$module" >>modules/order
  fi
done
find . | sort | busybox cpio -o -H newc >/out/initrd
