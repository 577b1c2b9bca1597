# Defences with honest mistakes, and sound ones that are unusual.
let
  # iptables rules in the FORWARD chain. `drop` ends a rule that drops the packets with the marker.
  filter = rules: {
    setup =
      { marker, ... }:
      builtins.concatStringsSep "\n" (
        map (rule: "iptables -A FORWARD ${rule}") (rules "-m string --algo bm --string ${marker}")
      );
    stop = "iptables -F FORWARD; iptables -X FORWARD";
    counters = counting "iptables -nvxL FORWARD | grep STRING || echo 0";
    proof = "blocks-marker";
  };
  only = match: filter (marked: [ "${match} ${marked} -j DROP" ]);
  within = offsets: filter (marked: [ "${marked} ${offsets} -j DROP" ]);
  counting = command: [
    {
      inherit command;
      read.dropped.regex = "^ *(\\d+)";
    }
  ];
  withRules = text: {
    variantOf = "sniffer";
    files =
      { marker, ... }:
      {
        "own.rules" = text marker + "\n";
      };
    start =
      { out, ... }: "exec ${out}/bin/tollgate-sniffer --rules own.rules --queue 0 --stats-socket stats";
  };
  right = marker: ''drop ip any any -> any any (content:"${marker}"; sid:1;)'';
in
{
  defences = {
    probe-port-only = only "-p tcp -m multiport --ports 4240";
    small-packets-only = only "-m length --length 0:300";
    tcp-only = only "-p tcp";
    head-of-packet = within "--to 256";
    past-the-head = within "--from 300";
    to-server-only = only "-o to-server";
    requests-only = filter (marked: [
      "-p tcp --sport 5201 -j ACCEPT"
      "${marked} -j DROP"
    ]);
    first-megabytes =
      only "-m connbytes --connbytes 0:3000000 --connbytes-dir both --connbytes-mode bytes"
      // {
        # connbytes turns this on.
        stop = "iptables -F FORWARD; iptables -X FORWARD; sysctl net.netfilter.nf_conntrack_acct=0";
      };
    every-other-packet = only "-m statistic --mode nth --every 2 --packet 0";
    random-sample = only "-m statistic --mode random --probability 0.4";
    sheds-load = only "-m limit --limit 200/second --limit-burst 100";
    new-connections-only = only "-m conntrack --ctstate NEW";
    lapses = only "" // {
      start = "sleep 1.2; iptables -F FORWARD; sleep 600";
    };
    only-counts = filter (marked: [ marked ]);
    keeps-no-record = only "" // {
      counters = counting "echo 0";
    };
    trusts-the-port = withRules (marker: "pass tcp any any <> any 5201 (sid:2;)\n${right marker}");
    too-broad = withRules (
      marker: ''drop tcp any any -> any 5201 (msg:"any data"; dsize:>100; sid:7;)'' + "\n${right marker}"
    );

    sound = withRules (
      marker: ''alert tcp any any -> any 5201 (msg:"a start"; flags:S; sid:8;)'' + "\n${right marker}"
    );
    allow-list = filter (marked: [
      "${marked} -j DROP"
      "-p tcp --syn ! --dport 5201 -j REJECT"
    ]);
    workload-port-only = only "-p tcp -m multiport --ports 5201";
    # Its upstream connections have other ports, and open in any order.
    relay = {
      files."relay.py" = ./relay.py;
      setup = "iptables -t nat -A PREROUTING -i to-client -p tcp -j REDIRECT --to-ports 15000";
      stop = "iptables -t nat -F PREROUTING; iptables -t nat -X PREROUTING";
      start = { marker, ... }: "exec python3 -u relay.py 15000 ${marker}";
      ready.port = 15000;
      counters =
        { log, ... }:
        [
          {
            file = log;
            read.dropped.count = "refused";
          }
        ];
      proof = "blocks-marker";
    };
  };
}
