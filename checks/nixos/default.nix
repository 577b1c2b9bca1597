# One NixOS test for each named configuration, and a report from the results of them all.
{
  pkgs,
  benches,
  python,
  tollgate,
}:
let
  inherit (pkgs) lib;
  tests = lib.mapAttrs (
    name: bench: pkgs.testers.runNixOSTest (import ./bench.nix { inherit name bench; })
  ) benches;
  folders = lib.concatMapStringsSep " " (test: "${test}/results") (lib.attrValues tests);
in
tests
// {
  report = pkgs.runCommand "tollgate-report" { } ''
    export HOME=$TMPDIR
    ${python.interpreter} ${./tables.py} ${lib.concatStringsSep "," (lib.attrNames tests)} ${folders}
    ${lib.getExe tollgate} report ${folders} --out $out
    test -s $out/report.html
  '';
}
