# The workloads that only the sniffers' table needs.
let
  stream = import ../workloads/netperf-stream.nix;
  nginx = import ../workloads/nginx.nix;
in
{
  workloads = {
    payload = stream // {
      description = "Bulk TCP that repeats the start of a file, with netperf";
      params = {
        size = removeAttrs stream.params.size [ "paper" ];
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

    flows = nginx // {
      description = "HTTP over 10,000 connections";
      params = nginx.params // {
        connections.default = 10000;
        size.default = 64;
      };
      files =
        context:
        let
          files = nginx.files context;
        in
        files
        // {
          "nginx.conf" = builtins.replaceStrings [ "4096" "2048" ] [ "16384" "12288" ] files."nginx.conf";
        };
      # A longer window, since it includes the handshakes.
      client = context: nginx.client (context // { seconds = context.seconds + 2; });
    };
  };
}
