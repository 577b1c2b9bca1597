let
  # sysbench counts in MiB, of 8-byte words.
  words = regex: unit: {
    inherit regex unit;
    scale = 131072;
  };
in
{
  description = "Random 8-byte updates across a table far beyond the TLB's reach, with sysbench";
  local = true;
  packages = {
    nix = [ "sysbench" ];
    debian = [ "sysbench" ];
  };
  params.size = {
    default = 128;
    paper = 1024;
    choices = builtins.genList (
      power: builtins.foldl' (n: _: 2 * n) 1 (builtins.genList (i: i) power)
    ) 17;
    description = "MiB in the table.";
  };
  client =
    { params, seconds, ... }:
    [
      "sysbench"
      "memory"
      "--memory-access-mode=rnd"
      "--memory-oper=write"
      "--rand-type=uniform"
      "--memory-block-size=${toString params.size}M"
      "--memory-total-size=0"
      "--time=${toString seconds}"
      "run"
    ];
  # A pass over the table is not interrupted.
  timeout = { seconds, ... }: seconds + 3600;
  failure.regex = "^FATAL: (.*)";
  headline = "rate";
  metrics = {
    rate = words "MiB transferred \\(([\\d.]+) MiB/sec" "1/s";
    requests = words "^([\\d.]+) MiB transferred" "1";
  };
}
