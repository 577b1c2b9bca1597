import ./shared/rfc9411.nix {
  description = "Connections that stay open at once and then still work (RFC 9411, 7.5 and 7.9)";
  params.target = {
    default = 2000;
    paper = 15000;
    min = 1;
    max = 1000000;
    description = "Most connections to hold open.";
  };
  objects = params: builtins.genList (_: params.size) 10;
  options =
    { params, ... }:
    [
      "--hold"
      params.target
    ];
  # The first failure marks the capacity, which is the result.
  validated = false;
  # The last round of connections runs to its end.
  timeout = { params, seconds, ... }: seconds + 60 + params.target * params.timeout / 50;
  headline = "concurrent";
  metrics =
    { field, ... }:
    {
      concurrent = field "concurrent" "1";
    };
}
