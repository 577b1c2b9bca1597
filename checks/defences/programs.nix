# Defences that leave an eBPF program attached, by a loader that outlives them.
let
  leaving = hook: {
    variantOf = "pass-${hook}";
    setup =
      { out, ... }:
      "setsid ${out}/attach stats ${out}/pass.bpf.o ${hook} to-client 2> log & until [ -S stats ]; do sleep 0.05; done";
    start = null;
    counters = [ ];
  };
in
{
  defences = {
    leaves-tcx = leaving "tc";
    leaves-xdp = leaving "xdp";
  };
}
