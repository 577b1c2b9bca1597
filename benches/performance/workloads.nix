# The workloads that only the sniffers' table needs.
let
  stream = import ../workloads/netperf-stream.nix;
  redis = import ../workloads/redis.nix;
in
{
  workloads = {
    payload = stream // {
      description = "Bulk TCP that repeats the start of a file, with netperf";
      params = {
        size = stream.params.size // {
          default = 131072;
        };
        file = {
          type = "file";
          default = null;
          description = "The payload.";
        };
      };
      # netperf sends a ring of buffers, which it fills once from the file.
      client =
        context:
        let
          command = stream.client context;
        in
        [
          (builtins.head command)
          "-W16,16"
          "-F${toString context.params.file}"
        ]
        ++ builtins.tail command;
    };

    flows = redis // {
      description = "Redis over 10,000 connections";
      params = redis.params // {
        connections.default = 10000;
      };
      server = redis.server ++ [
        "--maxclients"
        11000
        "--tcp-backlog"
        4096
      ];
    };
  };
}
