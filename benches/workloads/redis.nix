let
  tls = import ./shared/tls.nix;
  port = 6379;

  latency = csv: {
    inherit csv;
    per = 1000;
    unit = "s";
  };

  benchmark =
    { params, server, ... }:
    command: count: connections:
    [
      "redis-benchmark"
      "-h"
      server
      "-t"
      command
      "-n"
      count
      "-c"
      connections
      "-d"
      params.size
      "--csv"
    ]
    ++ (
      if params.tls then
        [
          "--tls"
          "--insecure"
        ]
      else
        [ ]
    );
in
{
  description = "Redis commands with redis-benchmark";
  packages = {
    nix = [
      "redis"
      "openssl"
    ];
    debian = [
      "redis-server"
      "redis-tools"
      "openssl"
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
      paper = 3;
      min = 1;
      max = 1048576;
      description = "Bytes in each value.";
    };
    command = {
      default = "get";
      choices = [
        "get"
        "set"
        "lpush"
        "lpop"
        "sadd"
      ];
      description = "The command to repeat. lpop finds an empty list, and lpush's list is dropped at 256 MB.";
    };
    tls = tls.param;
  };
  inherit port;
  encrypted = { params, ... }: params.tls;
  prepare = { params, ... }: tls.prepare params;
  files =
    { params, ... }:
    {
      "redis.conf" = ''
        protected-mode no
        save ""
        appendonly no
        maxmemory ${if params.command == "lpush" then "256mb" else "0"}
        maxmemory-policy allkeys-random
      ''
      + (
        if params.tls then
          ''
            port 0
            tls-port ${toString port}
            tls-cert-file certificate.pem
            tls-key-file key.pem
            tls-auth-clients no
          ''
        else
          ""
      );
    };
  server = [
    "redis-server"
    "./redis.conf"
  ];
  # Without this key, GET would return nothing.
  load = context: [ (benchmark context "set" 1 1) ];
  # redis-benchmark takes a number of requests and no duration.
  client = { params, count, ... }@context: benchmark context params.command count params.connections;
  headline = "rate";
  metrics =
    { params, ... }:
    {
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
        # These two carry no value, so their requests' own lengths count.
        scale =
          {
            lpop = 26;
            sadd = 52;
          }
          .${params.command} or params.size;
        unit = "B";
      };
    };
}
