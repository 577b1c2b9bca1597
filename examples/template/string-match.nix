# nix run . -- run vm/string-match --profile quick
{
  defences.string-match = {
    description = "Netfilter's string match on every forwarded packet";
    params.algorithm = {
      default = "bm";
      choices = [
        "bm"
        "kmp"
      ];
      description = "Boyer-Moore or Knuth-Morris-Pratt.";
    };
    setup =
      {
        params,
        marker,
        ...
      }:
      [
        [
          "iptables"
          "-A"
          "FORWARD"
          "-m"
          "string"
          "--algo"
          params.algorithm
          "--string"
          marker
          "-j"
          "DROP"
        ]
      ];
    stop = [
      [
        "iptables"
        "-F"
        "FORWARD"
      ]
      [
        "iptables"
        "-X"
        "FORWARD"
      ]
    ];
    counters = [
      {
        command = [
          "iptables"
          "-nvxL"
          "FORWARD"
        ];
        read.dropped.regex = "(\\d+) +\\d+ +DROP";
      }
    ];
    proof = "blocks-marker";
  };
}
