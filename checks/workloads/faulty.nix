let
  printing = client: {
    inherit client;
    local = true;
    headline = "rate";
    metrics.rate = {
      regex = "^rate (\\S+)";
      unit = "1/s";
    };
  };
in
{
  workloads = {
    hangs = printing "echo connecting; sleep 60" // {
      timeout = 1;
    };
    fails = printing "echo rate 5; echo out of sockets >&2; exit 3";
    garbles = printing "echo Rate: plenty";
    prints-zero = printing "echo rate 0";
    sound = printing "echo rate 5";
    loses-its-server = {
      variantOf = "iperf3-tcp";
      server = "timeout 1.6 iperf3 --server";
    };
    never-serves = {
      variantOf = "iperf3-tcp";
      server = "echo no such licence; exit 4";
    };
  };
}
