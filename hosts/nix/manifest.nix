# The kit's manifest as data. Its schema is in benches/tollgate/kits/kit.py.
{
  lib,
  hash,
  parts,
  rebuild,
  revision,
}:
let
  inherit (parts) guests hostPackages;
  inherit (guests.security) pkgs;
  cfg = guests.security.config.tollgate;
  inherit (cfg.build) catalogue;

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

  # Where the roles and the host hold several versions of a package, all of them are named.
  versionsOf =
    packages:
    lib.mapAttrs (_: same: lib.concatStringsSep ", " (lib.unique (map lib.getVersion same))) (
      lib.groupBy lib.getName (lib.filter (package: lib.getVersion package != "") packages)
    );

  machineVersions =
    machine: guests:
    let
      inherit (guests.security) config;
      suffix = lib.optionalString (machine != "vm") " (${machine})";
    in
    {
      "linux${suffix}" = config.boot.kernelPackages.kernel.version;
    }
    // lib.optionalAttrs (lib.getVersion config.microvm.qemu.package != "") {
      "qemu${suffix}" = lib.getVersion config.microvm.qemu.package;
    };
in
{
  format = 1;
  source = "nix";
  inherit hash rebuild revision;
  inherit (parts) contents images;
  versions =
    versionsOf (parts.rolePackages ++ hostPackages)
    // {
      nixpkgs = lib.version;
      python3 = pkgs.python3.version;
    }
    // lib.concatMapAttrs machineVersions parts.booted;
  path = lib.unique (map (package: "${lib.getBin package}/bin") hostPackages);
  extensions = lib.unique (
    map (import ./in-place.nix lib) (agreed guests "tollgate.extensions" ++ cfg.requestedExtensions)
  );
  settings = lib.concatMapAttrs (name: lib.mapAttrs' (param: lib.nameValuePair "${name}.${param}")) (
    agreed guests "tollgate.settings"
  );
  machines = lib.mapAttrs (machine: guests: {
    kernel = agreed guests "boot.kernelPackages.kernel.modDirVersion";
    runners = lib.mapAttrs (_: runner: [ (lib.getExe runner) ]) parts.runners.${machine};
  }) parts.booted;
  sniffer = [ "${cfg.defences.sniffer.build}/bin/tollgate-sniffer" ];
  programs =
    lib.concatMapAttrs
      (
        name: entry:
        lib.genAttrs entry.build.host or [ ] (program: [
          "${(cfg.defences // cfg.workloads).${name}.build}/bin/${program}"
        ])
      )
      (
        lib.filterAttrs (name: _: lib.elem name parts.contents) (catalogue.defences // catalogue.workloads)
      );
}
