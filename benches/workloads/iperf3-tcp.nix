{
  description = "Bulk TCP with iperf3";
  packages = {
    nix = [ "iperf3" ];
    debian = [ "iperf3" ];
  };
  params = {
    streams = {
      default = 1;
      min = 1;
      max = 128;
      description = "Parallel connections.";
    };
    size = {
      default = 131072;
      min = 1;
      max = 1048576;
      description = "Bytes in each write.";
    };
  };
  port = 5201;
  server = [
    "iperf3"
    "--server"
  ];
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "iperf3"
      "--client"
      server
      "--time"
      seconds
      "--parallel"
      params.streams
      "--length"
      params.size
      "--interval"
      0
      "--json"
    ];
  failure.json = "error";
  headline = "throughput";
  metrics = {
    throughput = {
      json = "end.sum_received.bits_per_second";
      unit = "bit/s";
    };
    bytes = {
      json = "end.sum_received.bytes";
      unit = "B";
    };
  };
}
