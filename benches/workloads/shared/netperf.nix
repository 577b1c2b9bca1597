# netperf's two families of tests. Keyed output (-k) has the same names in all of them.
let
  dataPort = 12866;

  field = name: unit: scale: {
    regex = "^${name}=(\\S+)";
    inherit unit scale;
  };

  netperf =
    {
      description,
      test,
      protocol ? "tcp",
      options,
      keys,
    }:
    {
      inherit description;
      packages = {
        nix = [ "netperf" ];
        debian = [ "netperf" ];
      };
      port = 12865;
      flows = [
        {
          inherit protocol;
          port = dataPort;
        }
      ];
      server = [
        "netserver"
        "-D"
        "-4"
        "-f"
      ];
      client =
        {
          params,
          server,
          seconds,
          count,
          ...
        }:
        [
          "netperf"
          "-H${server}"
          # After a timed TCP_CRR, the server waits four more seconds for connections.
          (if test == "TCP_CRR" then "-l-${toString count}" else "-l${toString seconds}")
          "-t${test}"
          "-P0"
          "-f${if builtins.elem "MEAN_LATENCY" keys then "x" else "k"}"
          "--"
          "-P,${toString dataPort}"
          "-k"
          (builtins.concatStringsSep "," keys)
        ]
        ++ options (toString params.size);
    };
in
{
  # `receiver` is the end that counts what arrived: LOCAL or REMOTE.
  stream =
    {
      description,
      test,
      receiver,
    }:
    netperf {
      inherit description test;
      options = size: [ "-m${size},${size}" ];
      keys = [
        "THROUGHPUT"
        "THROUGHPUT_UNITS"
        "${receiver}_BYTES_RECVD"
      ];
    }
    // {
      # With netperf's own 16 KiB, plain routing sends small packets, and a defence that delays them looks free.
      params.size = {
        default = 131072;
        paper = 16384;
        min = 1;
        max = 1048576;
        description = "Bytes in each write.";
      };
      headline = "throughput";
      metrics = {
        throughput = field "THROUGHPUT" "bit/s" 1000;
        bytes = field "${receiver}_BYTES_RECVD" "B" 1;
      };
    };

  requests =
    {
      description,
      test,
      protocol ? "tcp",
    }:
    netperf {
      inherit description test protocol;
      options = size: [ "-r${size},${size}" ];
      keys = [
        "TRANSACTION_RATE"
        "MEAN_LATENCY"
        "P50_LATENCY"
        "P99_LATENCY"
        "LOCAL_BYTES_RECVD"
      ];
    }
    // {
      params.size = {
        default = 1;
        min = 1;
        max = if protocol == "udp" then 65507 else 1048576;
        description = "Bytes in each request and each response.";
      };
      serial = { warmup, ... }: protocol == "udp" && !warmup;
      headline = "rate";
      metrics =
        { params, ... }:
        {
          rate = field "TRANSACTION_RATE" "1/s" 1;
          latency_mean = field "MEAN_LATENCY" "s" 1.0e-6;
          latency_p50 = field "P50_LATENCY" "s" 1.0e-6;
          latency_p99 = field "P99_LATENCY" "s" 1.0e-6;
          # Each response answers a request of its own size.
          bytes = field "LOCAL_BYTES_RECVD" "B" 2;
          requests = field "LOCAL_BYTES_RECVD" "1" 1 // {
            per = params.size;
          };
        };
    };
}
