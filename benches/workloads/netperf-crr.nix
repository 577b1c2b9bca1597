(import ./shared/netperf.nix).requests {
  description = "A new TCP connection for each request and response, with netperf";
  test = "TCP_CRR";
}
