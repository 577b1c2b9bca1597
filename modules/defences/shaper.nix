let
  # Ten milliseconds of traffic, so that the bucket adds under 1% to the shortest window.
  burst = { params, mtu, ... }: builtins.floor (params.rate / 800) + 2 * mtu;
  onEachLink =
    links: command:
    builtins.concatStringsSep "\n" (
      map (end: command end.interface) (builtins.attrValues links.security)
    );
in
{
  description = "A rate limit in each direction, with tc's token bucket";
  needs = [ "tbf" ];
  params.rate = {
    default = 1000000000;
    min = 100000;
    max = 400000000000;
    description = "The limit in bit/s, counted in Ethernet frames.";
  };
  setup =
    { params, links, ... }@context:
    onEachLink links (
      link:
      "tc qdisc add dev ${link} root tbf rate ${toString params.rate}bit burst ${toString (burst context)} latency 50ms"
    );
  stop = { links, ... }: onEachLink links (link: "tc qdisc delete dev ${link} root");
  counters = [
    {
      command = "tc -statistics -json qdisc";
      read = {
        bytes.json = "sum([?kind == 'tbf'].bytes)";
        dropped.json = "sum([?kind == 'tbf'].drops)";
      };
    }
  ];
  proof =
    { params, ... }@context:
    {
      kind = "limits-rate";
      inherit (params) rate;
      burst = burst context;
    };
}
