let
  bulk = import ./iperf3-tcp.nix;

  field = name: unit: per: {
    regex = "^${name}=(\\S+)";
    inherit unit per;
  };
in
{
  description = "Round-trip time of pings beside bulk TCP, with ping and iperf3: the delay that queues add";
  heavy = true;
  packages = {
    nix = [
      "gawk"
      "gnused"
      "iperf3"
      "iproute2"
      "iputils"
    ];
    debian = [
      "iperf3"
      "iproute2"
      "iputils-ping"
    ];
  };
  params = {
    streams = bulk.params.streams // {
      default = 4;
    };
    direction = {
      default = "upload";
      choices = [
        "upload"
        "download"
        "both"
      ];
      description = "Direction of the bulk traffic.";
    };
    rate = {
      default = 200;
      min = 1;
      max = 500;
      description = "Pings in each second.";
    };
  };
  inherit (bulk) port server;
  files."ping-under-load.sh" = ./shared/ping-under-load.sh;
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "./ping-under-load.sh"
      server
      (toString (1.0 / params.rate))
      "--time=${toString seconds}"
      "--parallel=${toString params.streams}"
      "--interval=0"
      "--json"
    ]
    ++ {
      upload = [ ];
      download = [ "--reverse" ];
      both = [ "--bidir" ];
    }
    .${params.direction};
  failure.regex = "^(?:failed: |\\t\"error\":\\s*\")([^\"\\n]*)";
  notes = [ { regex = "^note: (.*)"; } ];
  latencies = import ./shared/histogram.nix;
  headline = "latency_p50";
  better = "lower";
  metrics =
    let
      received = name: unit: {
        json = "sum([end.sum_received.${name}, end.sum_received_bidir_reverse.${name} || `0`])";
        inherit unit;
      };
    in
    {
      throughput = received "bits_per_second" "bit/s";
      bytes = received "bytes" "B";
      loss = field "loss" "1" 1;
      latency_mean = field "mean_us" "s" 1000000;
      latency_p50 = field "p50_us" "s" 1000000;
      latency_p99 = field "p99_us" "s" 1000000;
    };
}
