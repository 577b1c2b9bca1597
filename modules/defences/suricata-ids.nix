import ./suricata/af-packet.nix
  # Capturing on one interface is enough, since both directions cross it.
  (
    { links, ... }:
    [
      {
        inherit (links.security.client) interface;
        cluster-id = 99;
        tpacket-v3 = true;
      }
    ]
  )
  { missed.json = "message.capture.kernel_drops"; }
// {
  description = "Suricata, passive: it alerts, and stops nothing";
  link.offloads = false;
  proof = "alerts-marker";
}
