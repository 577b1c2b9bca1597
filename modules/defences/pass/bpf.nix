hook:
import ./common.nix "bpf" {
  nix = [
    "clang"
    "libbpf"
  ];
  debian = [
    "clang"
    "libbpf-dev"
  ];
}
// {
  heavy = true;
  needs = [ "ebpf" ];
  start =
    {
      dir,
      out,
      interfaces,
      ...
    }:
    [
      "${out}/attach"
      "${dir}/stats"
      "${out}/pass.bpf.o"
      hook
    ]
    ++ interfaces;
}
