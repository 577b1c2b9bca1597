(import ./shared/netperf.nix).stream {
  description = "Bulk TCP from server to client, with netperf";
  test = "TCP_MAERTS";
  receiver = "LOCAL";
}
