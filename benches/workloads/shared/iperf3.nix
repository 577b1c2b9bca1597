# iperf3's TCP and UDP tests. `options` turns the parameters into the test's own flags.
{
  description,
  params,
  options ? _: [ ],
  flows ? [ ],
  metrics ? { },
}:
{
  inherit description flows;
  packages = {
    nix = [ "iperf3" ];
    debian = [ "iperf3" ];
  };
  params = params // {
    streams = {
      default = 1;
      min = 1;
      max = 128;
      description = "Parallel streams.";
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
      "--client=${server}"
      "--time=${toString seconds}"
      "--parallel=${toString params.streams}"
      "--length=${toString params.size}"
      "--interval=0"
      "--json"
    ]
    ++ options params;
  failure.json = "error";
  headline = "throughput";
  metrics = metrics // {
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
