# What the hooks that inspect nothing share. Their count of bytes shows that the workload went through them.
target: packages: {
  build = {
    sources = [
      ./.
      ../../../sniffer
    ];
    script = "make -C pass ${target} PREFIX=$out";
    inherit packages;
  };
  ready.log = "ready";
  counters =
    { dir, ... }:
    [
      {
        socket = "${dir}/stats";
        read.packets.json = "packets";
        read.bytes.json = "bytes";
      }
    ];
  proof = "passes";
}
