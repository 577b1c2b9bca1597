import ./shared/rfc9411.nix {
  description = "Connections a second, each with one request (RFC 9411, 7.2 and 7.6)";
  objects = params: [ params.size ];
  headline = "connection_rate";
}
