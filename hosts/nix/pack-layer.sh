#!/bin/sh
# pack-layer.sh CLOSURE BELOW OUT: writes the tar file OUT/SHA256. It holds the current folder's contents, and the
# store paths that the file CLOSURE lists and the file BELOW does not.
set -eu
mkdir -p nix/store "$3"
grep -vxFf "$2" "$1" | sed 's|^/||' | sort >"$TMPDIR/paths"
tar --create --file "$3/tar" --sort=name --owner=0 --group=0 --numeric-owner --mtime=@1 --hard-dereference \
  ./* --directory / --files-from "$TMPDIR/paths"
mv "$3/tar" "$3/$(sha256sum <"$3/tar" | cut -d ' ' -f 1)"
