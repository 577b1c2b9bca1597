# tollgate run container/grep --with examples/first.nix --profile quick
{
  defences.grep = {
    description = "Drops packets that hold a string";
    setup = { marker, ... }: "iptables -A FORWARD -m string --algo bm --string ${marker} -j DROP";
    stop = "iptables -F FORWARD; iptables -X FORWARD";
    counters = [
      {
        command = "iptables -nvxL FORWARD";
        read.dropped.regex = "(\\d+) +\\d+ +DROP";
      }
    ];
    proof = "blocks-marker";
  };
}
