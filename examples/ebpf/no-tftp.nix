# tollgate run container/no-tftp --with examples/ebpf/no-tftp.nix --profile quick
{
  defences.no-tftp = {
    description = "An eBPF program at tc that blocks TFTP";
    needs = [ "ebpf" ];
    build = {
      sources = [ ./no-tftp.bpf.c ];
      script = "clang --target=bpf -O2 -g -Wall -Werror -I/usr/include/x86_64-linux-gnu -c no-tftp.bpf.c -o $out/no-tftp.o";
      packages.debian = [
        "clang"
        "libbpf-dev"
      ];
      packages.nix = [
        "clang"
        "libbpf"
        "linuxHeaders"
      ];
    };
    setup =
      { out, interfaces, ... }:
      ''
        for link in ${toString interfaces}; do
          tc qdisc add dev $link clsact
          tc filter add dev $link ingress bpf direct-action object-file ${out}/no-tftp.o section tc
        done
      '';
    stop =
      { interfaces, ... }:
      "for link in ${toString interfaces}; do tc qdisc delete dev $link clsact; done";
    counters = [
      {
        command = "tc -statistics -json qdisc";
        read.dropped.json = "sum([?kind == 'clsact'].drops)";
        read.bytes.json = "sum([?kind == 'clsact'].bytes)";
      }
    ];
    hook = "pass-tc";
    proof = {
      kind = "blocks-port";
      port = 69;
    };
  };
}
