# One NixOS test for each named configuration, a report from the results of them all, and real hosts.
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
  ssh = pkgs.testers.runNixOSTest (import ./ssh.nix { inherit tollgate; });

  report = pkgs.runCommand "tollgate-report" { } ''
    export HOME=$TMPDIR
    ${python.interpreter} ${./tables.py} ${lib.concatStringsSep "," (lib.attrNames tests)} ${folders}
    ${lib.getExe tollgate} report ${folders} --out $out
    test -s $out/report.html
  '';
}
