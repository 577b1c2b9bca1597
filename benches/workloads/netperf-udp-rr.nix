(import ./shared/netperf.nix).requests {
  description = "UDP requests and responses, with netperf";
  test = "UDP_RR";
  protocol = "udp";
}
