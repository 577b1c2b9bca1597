# A workload of the player whose script is generated. `generator` gives the module in ../synthetic and its
# arguments. Both roles run it, and get the same script.
{ generator, ... }@workload:
let
  generate =
    { out, ... }@context:
    [
      "env"
      "PYTHONPATH=${out}"
      "python3"
      "-m"
    ]
    ++ generator context;
in
import ./player.nix (
  removeAttrs workload [ "generator" ]
  // {
    packages = {
      nix = [ "python3" ];
      debian = [ ];
    };
    build = {
      sources = [ ../synthetic ];
      script = "cp -r synthetic $out";
    };
    prepare = context: (import ./tls.nix).prepare { tls = true; } ++ [ (generate context) ];
    load = context: [ (generate context) ];
    script = _: "script";
  }
)
