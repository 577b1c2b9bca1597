let
  share = json: {
    inherit json;
    unit = "1";
  };
  shapes = [
    "whole"
    "split"
    "bytewise"
    "reordered"
    "overlap_behind"
    "overlap_ahead"
    "fragmented"
    "fragments_reordered"
    "late"
    "under_load"
  ];
  httpShapes = [
    "http_plain"
    "http_encoded_path"
    "http_chunked"
    "http_compressed"
    "http_pipelined"
  ];
  python = out: [
    "env"
    "PYTHONPATH=${out}"
    "python3"
    "-m"
  ];
in
{
  description = "Harmless markers in evasive shapes, and the share of them that is stopped";
  packages.nix = [ "python3" ];
  build = {
    sources = [ ./efficacy ];
    script = "mkdir -p $out; cp -r efficacy $out";
  };
  params.http = {
    default = false;
    description = "Add shapes of HTTP. They need the rules in examples/efficacy-http.rules.";
  };
  blockable = true;
  port = 4250;
  server =
    { out, ... }:
    python out
    ++ [
      "efficacy.server"
      4250
    ];
  client =
    {
      out,
      client,
      server,
      marker,
      seconds,
      params,
      ...
    }:
    python out
    ++ [
      "efficacy.client"
      client
      server
      4250
      marker
      seconds
    ]
    ++ (if params.http then [ "http" ] else [ ]);
  headline = "stopped_share";
  metrics =
    { params, ... }:
    {
      stopped_share = share "stopped_share";
      clean_share = share "clean_share";
      bytes = {
        json = "bytes";
        unit = "B";
      };
    }
    // builtins.listToAttrs (
      map (shape: {
        name = "stopped_${shape}";
        value = share "stopped.${shape}";
      }) (shapes ++ (if params.http then httpShapes else [ ]))
    );
}
