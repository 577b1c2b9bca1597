# A check that evaluation alone decides. `expectations` maps a sentence to whether it is true.
pkgs: expectations:
let
  inherit (pkgs) lib;
  unmet = lib.attrNames (lib.filterAttrs (_: met: !met) expectations);
in
assert lib.assertMsg (unmet == [ ]) "not true: ${lib.concatStringsSep "; " unmet}";
pkgs.emptyFile
