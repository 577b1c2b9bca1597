{
  description = "Bulk TCP with nuttcp";
  packages = {
    nix = [ "nuttcp" ];
    debian = [ "nuttcp" ];
  };
  params = {
    streams = {
      default = 1;
      min = 1;
      max = 128;
      description = "Parallel streams.";
    };
    size = {
      default = 65536;
      min = 1;
      max = 1048576;
      description = "Bytes in each write.";
    };
  };
  port = 5000;
  flows = { params, ... }: builtins.genList (stream: { port = 5001 + stream; }) params.streams;
  server = [
    "nuttcp"
    "-S"
    "-4"
    "--nofork"
  ];
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "nuttcp"
      "-fparse"
      "-p5001"
      "-T${toString seconds}"
      "-N${toString params.streams}"
      "-l${toString params.size}"
      server
    ];
  headline = "throughput";
  metrics = {
    throughput = {
      regex = "\\brate_Mbps=(\\S+)";
      scale = 1000000;
      unit = "bit/s";
    };
    # nuttcp's megabit is decimal and its megabyte binary.
    bytes = {
      regex = "\\bmegabytes=(\\S+)";
      scale = 1048576;
      unit = "B";
    };
  };
}
