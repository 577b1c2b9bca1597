let
  latency = csv: {
    inherit csv;
    scale = 1.0e-3;
    unit = "s";
  };
in
{
  description = "Redis commands with redis-benchmark";
  packages = {
    nix = [ "redis" ];
    debian = [
      "redis-server"
      "redis-tools"
    ];
  };
  params = {
    connections = {
      default = 50;
      min = 1;
      max = 1000;
      description = "Parallel connections.";
    };
    size = {
      default = 64;
      min = 1;
      max = 1048576;
      description = "Bytes in each value.";
    };
    command = {
      default = "get";
      choices = [
        "get"
        "set"
      ];
      description = "The command to repeat.";
    };
  };
  port = 6379;
  server = [
    "redis-server"
    "--protected-mode"
    "no"
    "--save"
    ""
    "--appendonly"
    "no"
  ];
  # Without this key, GET would return nothing.
  load =
    {
      params,
      server,
      ...
    }:
    [
      [
        "redis-benchmark"
        "-h"
        server
        "-t"
        "set"
        "-n"
        1
        "-c"
        1
        "-d"
        params.size
        "-q"
      ]
    ];
  # redis-benchmark takes a number of requests and no duration.
  client =
    {
      params,
      server,
      count,
      ...
    }:
    [
      "redis-benchmark"
      "-h"
      server
      "-t"
      params.command
      "-n"
      count
      "-c"
      params.connections
      "-d"
      params.size
      "--csv"
    ];
  headline = "rate";
  metrics = { params, ... }: {
    rate = {
      csv = "rps";
      unit = "1/s";
    };
    latency_mean = latency "avg_latency_ms";
    latency_p50 = latency "p50_latency_ms";
    latency_p99 = latency "p99_latency_ms";
    requests = {
      run = "count";
      unit = "1";
    };
    bytes = {
      run = "count";
      scale = params.size;
      unit = "B";
    };
  };
}
