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
        "brotli"
        "jansson"
        "libmnl"
        "libnetfilter_queue"
        "libnfnetlink"
        "libpcap"
        "openssl"
        "pcre2"
        "vectorscan"
        "zlib"
      ];
      debian = [
        "libbrotli-dev"
        "libhyperscan-dev"
        "libjansson-dev"
        "libmnl-dev"
        "libnetfilter-queue-dev"
        "libpcap-dev"
        "libpcre2-dev"
        "libssl-dev"
        "zlib1g-dev"
      ];
    };
  };
  packages.debian = [
    "libbrotli1"
    "libhyperscan5"
    "libjansson4"
    "libmnl0"
    "libnetfilter-queue1"
    "libpcap0.8t64"
    "libpcre2-8-0"
    "libssl3t64"
    "zlib1g"
  ];
  params = {
    queues = {
      default = 1;
      follows = "security.cpus";
      min = 1;
      max = 64;
      description = "Netfilter queues, with one thread each.";
    };
    poll = {
      default = 0;
      min = 0;
      max = 100000;
      unit = "µs";
      description = "Microseconds for which a thread keeps looking for the next packet before it sleeps. It trades CPU for latency.";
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
      "--poll"
      context.params.poll
      "--stats-socket"
      (common.statsSocket context)
    ]
    ++ common.ruleOptions context;
  ready.log = "ready";
  counters = common.socketCounters;
  hook = "pass-nfqueue";
  proof = "blocks-marker";
}
