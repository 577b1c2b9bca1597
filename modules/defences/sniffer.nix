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
    rules = {
      type = "file";
      default = null;
      description = "Rules for this defence alone, in place of the run's.";
    };
  };
  enforces = "sniffer";
  queues = { params, ... }: params.queues;
  start =
    {
      params,
      rules,
      queue,
      dir,
      out,
      variables,
      ...
    }:
    [
      "${out}/bin/tollgate-sniffer"
      "--rules"
      rules
      "--queue"
      queue
      "--queues"
      params.queues
      "--stats-socket"
      "${dir}/stats"
    ]
    ++ builtins.concatMap (name: [
      "--var"
      "${name}=${variables.${name}}"
    ]) (builtins.attrNames variables);
  ready.log = "ready";
  counters = { dir, ... }: [
    {
      socket = "${dir}/stats";
      read = builtins.listToAttrs (
        map
          (name: {
            inherit name;
            value.json = name;
          })
          [
            "packets"
            "bytes"
            "dropped"
            "alerts"
            "uninspected"
          ]
      );
    }
  ];
  hook = "pass-nfqueue";
  proof = "blocks-marker";
}
