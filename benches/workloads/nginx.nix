import ./shared/nginx.nix {
  description = "A static page from nginx, as fast as wrk can fetch it";
  packages = {
    nix = [ "wrk" ];
    debian = [ "wrk" ];
  };
  params = {
    connections = {
      default = 50;
      min = 1;
      max = 1000;
      description = "Parallel connections.";
    };
    threads = {
      default = 1;
      min = 1;
      max = 256;
      description = "wrk's threads, at most one for each connection.";
    };
  };
  files."wrk.lua" = ./shared/wrk.lua;
  client =
    { params, seconds, ... }:
    [
      "env"
      "CONNECTIONS=${toString params.connections}"
      "wrk"
      "--script=wrk.lua"
      "--connections=${toString params.connections}"
      "--threads=${
        toString (if params.threads < params.connections then params.threads else params.connections)
      }"
      "--duration=${toString seconds}"
      # wrk leaves slower responses out of its latencies.
      "--timeout=${toString (if seconds < 30 then seconds + 2 else 32)}"
    ];
  headline = "rate";
}
