(import ./shared/netperf.nix).stream {
  description = "Bulk TCP from client to server, with netperf";
  test = "TCP_STREAM";
  receiver = "REMOTE";
}
