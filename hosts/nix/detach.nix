# The derivation that `make null` returns, without a reference to the evaluation behind it.
# A flake output normally keeps its whole NixOS configuration in memory, a few hundred MiB each, until Nix exits.
# Here only strings remain, so the garbage collector frees one configuration before the next is evaluated.
make:
let
  strings =
    derivation:
    let
      kept = {
        inherit (derivation)
          drvPath
          name
          outPath
          outputName
          system
          ;
      };
    in
    builtins.deepSeq kept kept;
  kept = strings (make null);
in
{
  type = "derivation";
  inherit (kept)
    drvPath
    name
    outPath
    outputName
    system
    ;
}
