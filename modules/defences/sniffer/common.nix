# What the sniffer, the kernel module and the eBPF program share.
let
  inherit (builtins)
    attrNames
    concatMap
    listToAttrs
    ;
in
rec {
  rulesParam = {
    type = "file";
    default = null;
    description = "Rules for this defence alone, in place of the run's.";
  };

  ruleOptions =
    { rules, variables, ... }:
    [
      "--rules"
      rules
    ]
    ++ concatMap (name: [
      "--var"
      "${name}=${variables.${name}}"
    ]) (attrNames variables);

  image = { dir, ... }: "${dir}/rules.image";

  # kmod and ebpf take their rules from the sniffer's compiler, which every kit holds.
  compileFor =
    engine: context:
    [
      "/opt/tollgate/sniffer/bin/tollgate-sniffer"
      "--engine"
      engine
      "--emit"
      (image context)
    ]
    ++ ruleOptions context;

  read = listToAttrs (
    map
      (name: {
        inherit name;
        value.json = name;
      })
      [
        "packets"
        "bytes"
        "bypassed_bytes"
        "dropped"
        "alerts"
        "uninspected"
        "undecided"
        "unparsed"
        "forgotten_blocks"
      ]
  );

  statsSocket = { dir, ... }: "${dir}/stats";

  socketCounters = context: [
    {
      socket = statsSocket context;
      inherit read;
      rules.json = "rules";
    }
  ];
}
