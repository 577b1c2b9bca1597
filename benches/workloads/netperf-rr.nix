(import ./shared/netperf.nix).requests {
  description = "TCP requests and responses on one connection, with netperf";
  test = "TCP_RR";
}
