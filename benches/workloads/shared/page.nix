# One static page of `size` bytes in a web server's data folder. Each function takes a workload's context.
let
  tls = import ./tls.nix;
in
{
  params = size: {
    size = {
      default = size;
      min = 1;
      max = 104857600;
      description = "Bytes in the page.";
    };
    tls = tls.param;
  };
  port = { params, ... }: if params.tls then 443 else 80;
  url = { params, server, ... }: "${if params.tls then "https" else "http"}://${server}/page";
  encrypted = { params, ... }: params.tls;
  prepare =
    { params, data, ... }:
    tls.prepare params
    ++ [
      [
        "sh"
        "-ec"
        ''mkdir -p "$0"; seq 100000000 | head -c "$1" > "$0/page"''
        data
        params.size
      ]
    ];
}
