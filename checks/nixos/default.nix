# One NixOS test for each named configuration, a report from the results of them all, and real hosts.
{
  pkgs,
  benches,
  overSsh, # the command, with a kit for ssh/sniffer
  python,
}:
let
  inherit (pkgs) lib;
  nixosTest =
    test:
    let
      make = _: pkgs.testers.runNixOSTest test;
    in
    import ../../hosts/nix/detach.nix make // { inherit (make null) driver driverInteractive; };
  tests = lib.mapAttrs (name: bench: nixosTest (import ./bench.nix { inherit name bench; })) benches;
  folders = lib.concatMapStringsSep " " (test: "${test}/results") (lib.attrValues tests);
in
tests
// {
  ssh = nixosTest (import ./ssh.nix { tollgate = overSsh; });

  report = pkgs.runCommand "tollgate-report" { } ''
    export HOME=$TMPDIR
    ${python.interpreter} ${./tables.py} ${lib.concatStringsSep "," (lib.attrNames tests)} ${folders}
    ${python}/bin/tollgate report ${folders} --out $out
    test -s $out/report.html
  '';
}
