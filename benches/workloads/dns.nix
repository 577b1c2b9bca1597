let
  port = 53;
  zone =
    wanted: file:
    { params, out, ... }:
    "PYTHONPATH=${out} python3 -m synthetic.zone ${wanted} ${toString params.names} > ${file}";
  field = name: unit: {
    regex = "^${name}=(\\S+)";
    inherit unit;
  };
in
{
  description = "DNS queries over UDP for varied names and types, with dnsperf and Unbound";
  heavy = true;
  packages = {
    nix = [
      "dnsperf"
      "gawk"
      "python3"
      "unbound"
    ];
    debian = [
      "dnsperf"
      "unbound"
    ];
  };
  build = {
    sources = [ ./synthetic ];
    script = "cp -r synthetic $out";
  };
  params = {
    names = {
      default = 10000;
      min = 1;
      max = 1000000;
      description = "Different names that are asked for. One in ten does not exist.";
    };
    clients = {
      default = 16;
      min = 1;
      max = 256;
      description = "The client's sockets. Each is one flow.";
    };
    outstanding = {
      default = 64;
      min = 1;
      max = 10000;
      description = "Most queries that wait for an answer at once.";
    };
    rate = {
      default = 0;
      min = 0;
      max = 10000000;
      description = "Most queries in each second; 0 for as many as are answered.";
    };
  };
  files =
    { server, subnets, ... }:
    {
      "dnsperf.sh" = ./shared/dnsperf.sh;
      # The static root zone answers every name, so Unbound never asks another server.
      "unbound.conf" = ''
        server:
          interface: ${server}@${toString port}
          access-control: ${subnets.client} allow
          access-control: ${subnets.server} allow
          username: ""
          chroot: ""
          directory: ""
          pidfile: ""
          use-syslog: no
          do-ip6: no
          module-config: "iterator"
          local-zone: "." static
          include: "records.conf"
      '';
    };
  prepare = zone "records" "records.conf";
  server = [
    "unbound"
    "-d"
    "-c"
    "unbound.conf"
  ];
  ready.log = "start of service";
  flows = [
    {
      protocol = "udp";
      inherit port;
    }
  ];
  load = zone "queries" "queries";
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "./dnsperf.sh"
      "-s"
      server
      "-d"
      "queries"
      "-l"
      seconds
      "-c"
      params.clients
      "-q"
      params.outstanding
    ]
    ++ (
      if params.rate > 0 then
        [
          "-Q"
          params.rate
        ]
      else
        [ ]
    );
  failure.regex = "^failed: (.*)";
  notes = [ { regex = "^note: (.*)"; } ];
  latencies = import ./shared/histogram.nix;
  headline = "rate";
  metrics = {
    rate = field "rate" "1/s";
    requests = field "requests" "1";
    bytes = field "bytes" "B";
    loss = field "loss" "1";
    latency_mean = field "mean" "s";
    latency_p50 = field "p50" "s";
    latency_p99 = field "p99" "s";
  };
}
