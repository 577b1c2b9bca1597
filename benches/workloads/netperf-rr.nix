let
  field = name: unit: scale: {
    regex = "^${name}=(\\S+)";
    inherit unit scale;
  };
in
{
  description = "TCP requests and responses on one connection, with netperf";
  packages = {
    nix = [ "netperf" ];
    debian = [ "netperf" ];
  };
  params.size = {
    default = 1;
    min = 1;
    max = 1048576;
    description = "Bytes in each request and each response.";
  };
  port = 12865;
  flows = [ { port = 12866; } ];
  server = [
    "netserver"
    "-D"
    "-4"
  ];
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    let
      size = toString params.size;
    in
    [
      "netperf"
      "-H"
      server
      "-l"
      seconds
      "-t"
      "TCP_RR"
      "-P"
      0
      "--"
      "-P"
      ",12866"
      "-r"
      "${size},${size}"
      "-k"
      "TRANSACTION_RATE,MEAN_LATENCY,P50_LATENCY,P99_LATENCY,LOCAL_RECV_CALLS,LOCAL_BYTES_XFERD,LOCAL_BYTES_RECVD"
    ];
  headline = "rate";
  metrics = { params, ... }: {
    rate = field "TRANSACTION_RATE" "1/s" 1;
    latency_mean = field "MEAN_LATENCY" "s" 1.0e-6;
    latency_p50 = field "P50_LATENCY" "s" 1.0e-6;
    latency_p99 = field "P99_LATENCY" "s" 1.0e-6;
    bytes = field "LOCAL_BYTES_XFERD" "B" 1;
    requests = field "LOCAL_BYTES_RECVD" "1" 1 // {
      per = params.size;
    };
  };
}
