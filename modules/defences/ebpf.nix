let
  common = import ./sniffer/common.nix;
  loader =
    context:
    [ "${context.out}/bin/tollgate-ebpf" ]
    ++ map (link: "--interface=${link.interface}") (builtins.attrValues context.links.security);
in
{
  description = "Our sniffer in the kernel, as an eBPF program on tc";
  needs = [ "ebpf" ];
  heavy = true; # it is built with clang
  build = {
    sources = [
      ../../kmod
      ../../sniffer
    ];
    script = "make -C kmod install-ebpf PREFIX=$out";
    packages = {
      # The wrapped clang adds flags and headers for the host, and would take the C compiler's place.
      nix = [
        "libbpf"
        "llvmPackages.clang-unwrapped"
      ];
      debian = [
        "clang"
        "libbpf-dev"
      ];
    };
  };
  packages.debian = [ "libbpf1" ];
  params.rules = common.rulesParam;
  enforces = "ebpf";
  setup = context: [ (common.compileFor "ebpf" context) ];
  start =
    context:
    loader context
    ++ [
      "--image"
      (common.image context)
      "--stats-socket"
      (common.statsSocket context)
    ];
  # A loader that was killed leaves its program attached.
  stop = context: [ (loader context ++ [ "--detach" ]) ];
  ready.log = "ready";
  counters = common.socketCounters;
  hook = "pass-tc";
  proof = "blocks-marker";
}
