# The kit's manifest as data. Its schema is in benches/tollgate/kits/kit.py.
{
  lib,
  images,
  machines,
  rebuild,
  revision,
}:
let
  inherit (machines.vm.security) config pkgs;
  cfg = config.tollgate;

  agreed =
    guests: option:
    let
      values = lib.mapAttrs (
        _: guest: lib.getAttrFromPath (lib.splitString "." option) guest.config
      ) guests;
    in
    if lib.length (lib.unique (lib.attrValues values)) == 1 then
      values.security
    else
      throw "${option} has to be the same in all roles, but is ${lib.generators.toPretty { } values}";

  enabledIn =
    guest: kind: lib.attrNames (lib.filterAttrs (_: entry: entry.enable) guest.config.tollgate.${kind});
  everywhere =
    kind:
    lib.foldl' lib.intersectLists (enabledIn machines.vm.security kind) (
      map (guest: enabledIn guest kind) (lib.attrValues machines.vm)
    );

  hostPackages = lib.concatMap (name: cfg.platforms.${name}.packages) (everywhere "platforms") ++ [
    pkgs.bashNonInteractive
    pkgs.coreutils
    pkgs.e2fsprogs
    pkgs.erofs-utils
    pkgs.ethtool
    pkgs.gnutar
    pkgs.iproute2
    pkgs.nix
    pkgs.perf
    pkgs.procps
    pkgs.runc
    pkgs.util-linux
  ];
  rolePackages = lib.concatMap (guest: guest.config.tollgate.build.packages) (
    lib.attrValues machines.vm
  );

  # Where the roles and the host hold several versions of a package, all of them are named.
  versionsOf =
    packages:
    lib.mapAttrs (_: same: lib.concatStringsSep ", " (lib.unique (map lib.getVersion same))) (
      lib.groupBy lib.getName (lib.filter (package: lib.getVersion package != "") packages)
    );
in
{
  format = 1;
  source = "nix";
  inherit images rebuild revision;
  versions =
    versionsOf (rolePackages ++ hostPackages)
    // {
      nixpkgs = lib.version;
      python3 = pkgs.python3.version;
      linux = config.boot.kernelPackages.kernel.version;
      qemu = lib.getVersion config.microvm.qemu.package;
    }
    // lib.mapAttrs' (
      name: guests:
      lib.nameValuePair "linux (${name})" guests.security.config.boot.kernelPackages.kernel.version
    ) (removeAttrs machines [ "vm" ]);
  path = lib.unique (map (package: "${lib.getBin package}/bin") hostPackages);
  extensions = lib.unique (
    map (import ./in-place.nix lib) (
      agreed machines.vm "tollgate.extensions" ++ cfg.requestedExtensions
    )
  );
  settings = lib.concatMapAttrs (name: lib.mapAttrs' (param: lib.nameValuePair "${name}.${param}")) (
    agreed machines.vm "tollgate.settings"
  );
  contents = lib.concatMap everywhere [
    "defences"
    "workloads"
    "platforms"
  ];
  machines = lib.mapAttrs (_: guests: {
    kernel = agreed guests "boot.kernelPackages.kernel.modDirVersion";
    runners = lib.mapAttrs (_: guest: [ (lib.getExe guest.config.microvm.declaredRunner) ]) guests;
  }) machines;
  sniffer = [ "${cfg.defences.sniffer.build}/bin/tollgate-sniffer" ];
}
