# A kit's flake outputs.
{
  pkgs,
  harness,
  manifest,
  path,
  python,
  systems,
}:
let
  inherit (pkgs) lib;
  configurations = import ../configurations.nix;
  security = systems.guests.security.config;

  tollgate = pkgs.callPackage ./wrapper.nix {
    inherit
      harness
      manifest
      path
      python
      ;
  };
  bench =
    config:
    pkgs.writeShellScriptBin "bench-${config}" ''exec ${lib.getExe tollgate} run ${config} "$@"'';

  app = description: package: {
    type = "app";
    program = lib.getExe package;
    meta = { inherit description; };
  };
  prefixed = prefix: lib.mapAttrs' (name: lib.nameValuePair "${prefix}-${name}");
  ofGuests = attribute: lib.mapAttrs (_: guest: guest.config.microvm.${attribute}) systems.guests;
in
{
  nixosConfigurations = systems.guests;

  packages = {
    inherit harness tollgate;
    default = tollgate;
    inherit (security.boot.kernelPackages) kernel;
    sniffer = security.tollgate.defences.sniffer.build;
    kmod = security.tollgate.defences.kmod.build;
  }
  // prefixed "oci" systems.images
  // prefixed "vm" (ofGuests "declaredRunner")
  // prefixed "store-disk" (ofGuests "storeDisk")
  // prefixed "qcow2" systems.qcow2
  // prefixed "raw" systems.raw;

  apps = {
    default = app harness.meta.description tollgate;
  }
  // prefixed "bench" (
    lib.mapAttrs (config: what: app "Measures ${what}" (bench config)) (
      configurations // { all = "B1 to B8"; }
    )
  );

  checks = import ../../checks/nixos {
    inherit pkgs python tollgate;
    benches = lib.mapAttrs (config: _: bench config) configurations;
  };
}
