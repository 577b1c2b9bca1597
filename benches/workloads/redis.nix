let
  tls = import ./shared/tls.nix;
  port = 6379;

  # Its summary has a column each for avg, min, p50, p95, p99 and max.
  latency = column: {
    regex = "^ +avg +min +p50 +p95 +p99 +max\\n(?: +\\S+){${toString column}} +(\\S+)";
    per = 1000;
    unit = "s";
  };
  completed = "^ +(\\d+) requests completed";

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
    pipeline = {
      default = 1;
      min = 1;
      max = 4096;
      description = "Requests that a connection sends before it waits for their answers.";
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
  client =
    { params, count, ... }@context:
    if params.pipeline == 1 then
      benchmark context params.command count params.connections
    else
      let
        # It measures time in whole milliseconds, so a run has to last longer than one batch of requests.
        least = toString (params.pipeline * params.connections + 20000);
        words =
          benchmark context params.command "$((count < ${least} ? ${least} : count))"
            params.connections;
      in
      "count=${count}; exec ${toString words} -P ${toString params.pipeline}";
  latencies = {
    regex = "<= (?P<latency>\\S+) milliseconds \\(cumulative count (?P<count>\\d+)";
    cumulative = true;
    per = 1000;
  };
  headline = "rate";
  metrics =
    { params, ... }:
    {
      rate = {
        regex = "^ +throughput summary: (\\S+)";
        unit = "1/s";
      };
      latency_mean = latency 0;
      latency_p50 = latency 2;
      latency_p99 = latency 4;
      requests = {
        regex = completed;
        unit = "1";
      };
      bytes = {
        regex = completed;
        # LPOP and SADD send no value, so the length of the request itself is counted.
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
