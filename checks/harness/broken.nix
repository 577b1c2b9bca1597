# Defences that are broken on purpose. Most are the sniffer with one wrong rule.
let
  withRule = rule: {
    variantOf = "sniffer";
    files =
      { marker, ... }:
      {
        "broken.rules" = rule marker + "\n";
      };
    start = sniffer [ ];
  };
  sniffer =
    prefix:
    { out, ... }:
    prefix
    ++ [
      "${out}/bin/tollgate-sniffer"
      "--rules"
      "broken.rules"
      "--queue"
      0
      "--stats-socket"
      "stats"
    ];
  right = marker: ''drop tcp any any -> any any (content:"${marker}"; sid:1;)'';
  # These go before the queue, so what they accept is never inspected.
  bypassing =
    match:
    withRule right
    // {
      setup = [
        (
          [
            "iptables"
            "-t"
            "mangle"
            "-A"
            "FORWARD"
            "-j"
            "ACCEPT"
          ]
          ++ match
        )
      ];
      stop = [
        [
          "iptables"
          "-t"
          "mangle"
          "-F"
          "FORWARD"
        ]
        [
          "iptables"
          "-t"
          "mangle"
          "-X"
          "FORWARD"
        ]
      ];
    };
  counting = dropped: [
    {
      command = [
        "sh"
        "-c"
        dropped
      ];
      read.dropped.regex = "\\d+";
    }
  ];
in
{
  defences = {
    sound = withRule right;
    only-alerts = withRule (marker: ''alert tcp any any -> any any (content:"${marker}"; sid:1;)'');
    exits-midway = withRule right // {
      start = sniffer [
        "timeout"
        "1.6"
      ];
    };
    drops-everything = withRule (_: "drop ip any any -> any any (sid:1;)");
    one-direction = withRule (
      marker: ''drop tcp any any -> $HOME_NET any (content:"${marker}"; sid:1;)''
    );
    first-mebibyte = bypassing [
      "-m"
      "connbytes"
      "--connbytes"
      "1048576:"
      "--connbytes-dir"
      "both"
      "--connbytes-mode"
      "bytes"
    ];
    skips-the-workload = bypassing [
      "-p"
      "tcp"
      "-m"
      "multiport"
      "--ports"
      5201
    ];
    keeps-no-record = withRule right // {
      counters = counting "echo 0";
    };
    only-counts = {
      counters = counting "date +%s%N";
      proof = "blocks-marker";
    };
    never-starts = withRule right // {
      start = [
        "sh"
        "-c"
        "echo no licence file; exit 3"
      ];
    };
  };
}
