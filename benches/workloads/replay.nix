import ./shared/player.nix {
  description = "The TCP and UDP conversations of your own capture, both sides, over real sockets";
  packages = {
    nix = [ "libpcap" ];
    debian = [ "libpcap0.8t64" ];
  };
  build = {
    sources = [ ./capture ];
    packages = {
      nix = [ "libpcap" ];
      debian = [ "libpcap-dev" ];
    };
    script = "cc $flags -o $out/bin/tollgate-read-capture capture/*.c -lpcap";
    host = [ "tollgate-read-capture" ];
  };
  params = {
    pcap = {
      default = null;
      type = "file";
      converter = "tollgate-read-capture";
      description = "A pcap or pcapng file. The results hold a copy of it.";
    };
    rate = {
      default = 0.0;
      type = "float";
      min = 0;
      max = 10000000;
      description = "Conversations started in each second. With 0, `connections` of them run at once.";
    };
  };
  # `converted` is empty while the catalogue is only being listed.
  script = { converted, data, ... }: converted.pcap.path or data;
  flows = { converted, ... }: converted.pcap.facts.flows or [ ];
  options =
    {
      params,
      addresses,
      converted,
      ...
    }:
    let
      needed = converted.pcap.facts.addresses or 1;
    in
    if addresses != null && addresses < needed then
      throw "the capture has so many conversations on one port that client.addresses has to be at least ${toString needed}"
    else
      [
        "--blockable"
        "--rate"
        params.rate
      ];
  # SSH, and the usual ports of TLS.
  encryptedPorts = [
    22
    443
    465
    636
    853
    993
    995
  ];
  blockable = true;
  headline = "throughput";
  latencies = import ./shared/histogram.nix;
  metrics = import ./shared/completion.nix;
}
