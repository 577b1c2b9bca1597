import ./suricata/af-packet.nix (
  { interfaces, ... }:
  let
    copy = interface: peer: cluster: {
      inherit interface;
      cluster-id = cluster;
      copy-mode = "ips";
      copy-iface = peer;
      defrag = false;
      # Version 3 holds packets back until a block is full or times out.
      tpacket-v3 = false;
    };
    left = builtins.head interfaces;
    right = builtins.elemAt interfaces 1;
  in
  [
    (copy left right 98)
    (copy right left 99)
  ]
) { rule_drops.json = "message.ips.drop_reason.rules"; }
// {
  description = "Suricata, inline as an AF_PACKET wire";
  link = {
    wire = true;
    offloads = false;
  };
  proof = "blocks-marker";
}
