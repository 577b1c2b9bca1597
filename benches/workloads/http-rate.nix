import ./shared/nginx.nix {
  description = "Requests to nginx at a fixed rate, with h2load: tail latency in an open loop";
  packages = {
    nix = [
      "nghttp2"
      "gawk"
    ];
    debian = [ "nghttp2-client" ];
  };
  params = {
    rate = {
      default = 200;
      min = 10;
      max = 1000000;
      description = "Requests in each second, over all connections.";
    };
    connections = {
      default = 2;
      min = 1;
      max = 1000;
      description = "Parallel connections.";
    };
  };
  files."h2load.sh" = ./shared/h2load.sh;
  # A number of requests and not a duration, so that the slowest are waited for. All of them may be in flight
  # at once, so that a late response delays no request.
  client =
    { params, seconds, ... }:
    let
      each = (params.rate * seconds + params.connections - 1) / params.connections;
    in
    [
      "./h2load.sh"
      (each * params.connections)
      "--h1"
      "--clients=${toString params.connections}"
      "--rps=${toString (1.0 * params.rate / params.connections)}"
      "--max-concurrent-streams=${toString each}"
    ];
  headline = "latency_p99";
  better = "lower";
}
