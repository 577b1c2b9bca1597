# A kit's flake outputs.
{
  pkgs,
  fullKit,
  fullParts,
  harness,
  kitWith, # names of entries -> a kit with only those and the base entries
  python,
  systems,
}:
let
  inherit (pkgs) lib;
  configurations = import ../configurations.nix;
  security = systems.guests.security.config;

  commandOf =
    kit:
    pkgs.callPackage ./wrapper.nix {
      inherit harness python;
      inherit (kit.manifest) path;
      manifest = kit.file;
    };
  # The command, with a kit that holds what these configurations need and no more.
  commandFor = configs: commandOf (kitWith (lib.concatMap (lib.splitString "/") configs));
  tollgate = commandOf fullKit;

  bench =
    name: configs:
    pkgs.writeShellScriptBin "bench-${name}" ''exec ${lib.getExe (commandFor configs)} run ${name} "$@"'';
  benches = lib.mapAttrs (name: config: bench name [ config ]) configurations;

  app = description: package: {
    type = "app";
    program = lib.getExe package;
    meta = { inherit description; };
  };
  prefixed = prefix: lib.mapAttrs' (name: lib.nameValuePair "${prefix}-${name}");
  # The names of the outputs must not depend on an evaluation of NixOS.
  byRole = prefix: output: prefixed prefix (lib.mapAttrs (role: _: output role) systems.guests);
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
  // byRole "oci" (role: fullParts.images.${role})
  // byRole "vm" (role: fullParts.runners.vm.${role})
  // byRole "store-disk" (role: systems.guests.${role}.config.microvm.storeDisk)
  // prefixed "qcow2" systems.qcow2
  // prefixed "raw" systems.raw
  // prefixed "bench" benches;

  apps = {
    default = app harness.meta.description tollgate;
    bench-all = app "Measures B1 to B8" (bench "all" (lib.attrValues configurations));
  }
  // prefixed "bench" (lib.mapAttrs (name: app "Measures ${configurations.${name}}") benches);

  checks = import ../../checks/nixos {
    inherit benches pkgs python;
    overSsh = commandFor [ "ssh/sniffer" ];
  };
}
