import ./shared/rfc9411.nix {
  description = "Time to the first and the last byte, at half of the highest rate (RFC 9411, 7.4 and 7.8)";
  params = {
    requests = {
      default = 1;
      min = 1;
      max = 1000;
      description = "Requests on each connection.";
    };
    load = {
      default = 0.5;
      min = 0.01;
      max = 1;
      units = (import ../../hosts/units.nix).share;
      description = "Share of the highest rate, which each trial's warm-up measures. Give a percentage.";
    };
  };
  objects = params: builtins.genList (_: params.size) params.requests;
  options =
    { params, warmup, ... }:
    [
      "--load"
      (if warmup then 0 else params.load)
    ];
  headline = "ttlb_mean";
  better = "lower";
  metrics =
    { field, ... }:
    builtins.listToAttrs (
      map
        (name: {
          inherit name;
          value = field name "s";
        })
        [
          "ttfb_min"
          "ttfb_mean"
          "ttfb_max"
          "ttlb_min"
          "ttlb_mean"
          "ttlb_max"
        ]
    );
}
