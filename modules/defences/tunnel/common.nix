# What the tunnels share. `setup` and `stop` are given the tunnel's two ends, as this role sees them.
{
  setup,
  stop,
  bytes,
}:
let
  farEnd = params: if params.span == "end-to-end" then "server" else "security";

  atEachEnd =
    script:
    {
      params,
      role,
      links,
      subnets,
      client,
      server,
      ...
    }@context:
    let
      far = farEnd params;
      ends = {
        client = {
          name = "client";
          outer = client;
          inner = client;
          carries = subnets.client; # the client may have many addresses
        };
        far = {
          name = far;
          outer = if far == "server" then server else links.security.client.address;
          inner = server;
          carries = server;
        };
      };
    in
    if role == "client" then
      script (
        context
        // {
          here = ends.client;
          there = ends.far;
        }
      )
    else if role == far then
      script (
        context
        // {
          here = ends.far;
          there = ends.client;
        }
      )
    else
      [ ];
in
{
  roles = [
    "client"
    "security"
    "server"
  ];
  params.span = {
    default = "end-to-end";
    choices = [
      "end-to-end"
      "gateway"
    ];
    description = "From the client to the server, or only to the security node, which leaves the server's link in the clear.";
  };
  setup = atEachEnd setup;
  stop = atEachEnd stop;
  counters = [ bytes ];
  proof =
    { params, ... }:
    {
      kind = "no-clear-text";
      links = [ "client" ] ++ (if farEnd params == "server" then [ "server" ] else [ ]);
    };
}
