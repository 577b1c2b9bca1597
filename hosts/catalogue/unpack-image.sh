#!/bin/sh
# unpack-image.sh IMAGE OUT: flattens an OCI layout, or an archive from docker save or podman save.
set -eu
if [ -d "$1" ]; then
  form=oci
elif tar -tf "$1" manifest.json >/dev/null 2>&1; then
  form=docker-archive
else
  form=oci-archive
fi
# Rename it, because skopeo would read a colon in its name as the start of a tag.
mv "./$1" tollgate-source
skopeo --insecure-policy --tmpdir "$PWD" copy --quiet "$form:tollgate-source" oci:tollgate-layout:server
umoci unpack --rootless --image tollgate-layout:server tollgate-bundle

# Store the files in an archive, or Nix would patch their interpreters and strip them.
tar -C tollgate-bundle/rootfs --sort=name --owner=0 --group=0 -cf "$2/root.tar" .
jq --raw-output '.process | @sh "[ $# -gt 0 ] || set -- \(.args // [])",
  @sh "exec \"$env\" -i \(.env // []) \"$unshare\" --root=\"$root\" --wd=\(.cwd) \"$@\""' \
  tollgate-bundle/config.json >"$2/process"
