# Suricata on AF_PACKET. `captures` gives each interface's settings, and `counters` adds to the common ones.
captures: counters:
let
  suricata = import ./common.nix counters;
  shared = params: {
    inherit (params) threads;
    cluster-type = "cluster_flow";
    ring-size = 16384;
  };
in
suricata
// {
  params = suricata.params // {
    threads = {
      default = 1;
      follows = "security.cpus";
      min = 1;
      max = 64;
      description = "Workers for each interface.";
    };
  };
  files =
    { params, ... }@context:
    suricata.files context
    // {
      "capture.yaml" = import ./yaml.nix {
        af-packet = map (capture: shared params // capture) (captures context);
      };
    };
  start =
    { dir, ... }@context:
    import ./command.nix context
    ++ [
      "--include"
      "${dir}/capture.yaml"
      "--af-packet"
    ];
}
