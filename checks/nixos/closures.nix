# Each bench-bN needs only what its configuration runs. This reads the derivations, and builds none of them.
{ pkgs, kit }:
let
  inherit (pkgs) lib;
  # Depends on the .drv file and those that it names, but not on their outputs.
  file = package: builtins.unsafeDiscardOutputDependency package.drvPath;
  output = package: "${builtins.unsafeDiscardStringContext package.drvPath}!${package.outputName}";

  inherit (kit.nixosConfigurations.security) config;
  inherit (kit.packages) kernel;
  parts = lib.mapAttrs (_: output) {
    inherit kernel;
    kernel-build-tree = kernel.dev;
    qemu = config.microvm.qemu.package;
    nixos = config.system.build.toplevel;
    client-nixos = kit.nixosConfigurations.client.config.system.build.toplevel;
    inherit (pkgs) nginx suricata;
  };

  guest = [
    "kernel"
    "nixos"
    "qemu"
  ];
  guests = guest ++ [ "client-nixos" ];
  # Of `parts`, each bench has to need exactly these.
  expected = {
    b1 = [ ];
    b2 = [ "suricata" ];
    b3 = [ ];
    b4 = guest ++ [ "kernel-build-tree" ];
    b5 = guests;
    b6 = guests ++ [ "suricata" ];
    b7 = guests;
    b8 = guests ++ [ "kernel-build-tree" ];
  };
  benches = lib.mapAttrs (name: needs: {
    derivation = file kit.packages."bench-${name}";
    inherit needs;
  }) expected;
in
pkgs.runCommand "tollgate-closures" { } ''
  ${pkgs.python3.interpreter} ${./closures.py} ${
    lib.escapeShellArg (builtins.toJSON { inherit benches parts; })
  } | tee $out
''
