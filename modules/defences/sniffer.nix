let
  common = import ./sniffer/common.nix;
in
{
  description = "Our sniffer in user space, on NFQUEUE";
  build = {
    sources = [ ../../sniffer ];
    script = "make -C sniffer install PREFIX=$out";
    packages = {
      nix = [
        "jansson"
        "libmnl"
        "libpcap"
        "pcre2"
        "vectorscan"
        "zlib"
      ];
      debian = [
        "libhyperscan-dev"
        "libjansson-dev"
        "libmnl-dev"
        "libpcap-dev"
        "libpcre2-dev"
        "zlib1g-dev"
      ];
    };
  };
  packages.debian = [
    "libhyperscan5"
    "libjansson4"
    "libmnl0"
    "libpcap0.8t64"
    "libpcre2-8-0"
    "zlib1g"
  ];
  params = {
    queues = {
      default = 1;
      min = 1;
      max = 64;
      description = "Netfilter queues, with one thread each.";
    };
    rules = common.rulesParam;
  };
  enforces = "sniffer";
  queues = { params, ... }: params.queues;
  start =
    context:
    [
      "${context.out}/bin/tollgate-sniffer"
      "--queue"
      context.queue
      "--queues"
      context.params.queues
      "--stats-socket"
      (common.statsSocket context)
    ]
    ++ common.ruleOptions context;
  ready.log = "ready";
  counters = common.socketCounters;
  hook = "pass-nfqueue";
  proof = "blocks-marker";
}
