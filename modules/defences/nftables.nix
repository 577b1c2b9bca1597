let
  inherit (builtins) concatStringsSep elemAt genList;
  blockedPort = 23;

  # Addresses from 198.18.0.0/15, which is reserved for benchmarks, so that no workload matches.
  target = n: {
    address = "198.${toString (18 + n / 65536)}.${
      toString (builtins.bitAnd (n / 256) 255)
    }.${toString (builtins.bitAnd n 255)}";
    port = toString (1024 + builtins.bitAnd n 4095);
  };

  commands =
    {
      params,
      client,
      server,
      position,
      ...
    }:
    let
      rule = text: "add rule ip tollgate forward ${text}";
      # Run just before the iptables table that an NFQUEUE defence would use at this position in a chain.
      priority = elemAt [
        (-151)
        (-1)
        49
      ] position;
      # The proof's rules come last, so that its probes walk the whole list.
      targets =
        genList target params.count
        ++
          map
            (address: {
              inherit address;
              port = toString blockedPort;
            })
            [
              client
              server
            ];
    in
    [
      "add table ip tollgate"
      "add counter ip tollgate dropped"
      "add counter ip tollgate passed"
      "add chain ip tollgate forward { type filter hook forward priority ${toString priority}; }"
    ]
    ++ (
      if params.conntrack then
        [ (rule "ct state established,related counter name passed accept") ]
      else
        [ ]
    )
    ++ (
      if params.layout == "set" then
        [
          "add set ip tollgate blocked { type ipv4_addr . inet_service; }"
          (rule "ip daddr . th dport @blocked counter name dropped drop")
        ]
        ++ map ({ address, port }: "add element ip tollgate blocked { ${address} . ${port} }") targets
      else
        map (
          { address, port }: rule "ip daddr ${address} th dport ${port} counter name dropped drop"
        ) targets
    )
    ++ [ (rule "counter name passed") ];

  counter = name: field: { json = "nftables[?counter.name == '${name}'].counter.${field} | [0]"; };
in
{
  description = "A firewall of address and port rules in nftables";
  needs = [
    "nftables"
    "nftables-ct"
  ];
  params = {
    count = {
      default = 1000;
      min = 0;
      max = 100000;
      description = "Number of rules. None matches a workload.";
    };
    layout = {
      default = "linear";
      choices = [
        "linear"
        "set"
      ];
      description = "One rule after another, or one lookup in a hashed set.";
    };
    conntrack = {
      default = false;
      description = "Track connections, and accept established ones before the rules.";
    };
  };
  files = context: { "rules.nft" = concatStringsSep "\n" (commands context) + "\n"; };
  # In a user namespace, nft cannot enlarge its socket for a transaction of more rules.
  setup = "split --lines=300 --filter='nft --file -' rules.nft";
  stop = "nft delete table ip tollgate";
  counters = [
    {
      command = [
        "nft"
        "--json"
        "list"
        "counters"
        "table"
        "ip"
        "tollgate"
      ];
      read = {
        dropped = counter "dropped" "packets";
        packets = counter "passed" "packets";
        bytes = counter "passed" "bytes";
      };
    }
  ];
  proof = {
    kind = "blocks-port";
    port = blockedPort;
  };
}
