# What a kit with the given entries consists of. An entry that is not enabled is left out.
{
  lib,
  machines, # machine -> role -> evaluated NixOS system
  names,
  # Store paths of base images and `vm` runners that exist already. Evaluating a runner takes seconds.
  built,
}:
let
  guests = machines.vm;
  inherit (guests.security) pkgs;
  cfg = guests.security.config.tollgate;
  inherit (cfg.build) catalogue;

  held =
    kind:
    lib.filter (
      name: lib.all (guest: guest.config.tollgate.${kind}.${name}.enable or false) (lib.attrValues guests)
    ) wanted;
  wanted = lib.naturalSort (lib.unique (catalogue.base.entries ++ cfg.include ++ names));
  platforms = lib.getAttrs (held "platforms") catalogue.platforms;

  layersOf =
    guest:
    pkgs.callPackage ./layers.nix {
      inherit (guest.config.tollgate) build;
      names = wanted;
    };
  layers = lib.mapAttrs (_: layersOf) guests;

  # The guests that the platforms boot. container-in-vm boots the security guest alone.
  booted =
    lib.mapAttrs
      (
        machine: users:
        if lib.any (platform: platform.driver == "vm") users then
          machines.${machine}
        else
          { inherit (machines.${machine}) security; }
      )
      (
        lib.groupBy (platform: platform.machine) (
          lib.filter (platform: platform ? machine) (lib.attrValues platforms)
        )
      );

  bases = {
    images = lib.mapAttrs (
      role: guest:
      built.images.${role}
        or (pkgs.callPackage ./base-image.nix { inherit (guest.config.tollgate) build; })
    ) guests;
    runners = lib.mapAttrs (
      machine:
      lib.mapAttrs (role: guest: built.runners.${machine}.${role} or guest.config.microvm.declaredRunner)
    ) booted;
  };
in
{
  inherit bases booted guests;
  contents = lib.concatMap held [
    "defences"
    "workloads"
    "platforms"
  ];

  # The images come from the guests' evaluation, so container-in-vm gets kernel modules that fit its kernel.
  images = lib.mapAttrs (role: layers.${role}.image) bases.images;
  runners = lib.mapAttrs (
    machine:
    lib.mapAttrs (
      role: (if machine == "vm" then layers.${role} else layersOf machines.${machine}.${role}).runner
    )
  ) bases.runners;

  rolePackages = lib.concatMap (role: role.packages) (lib.attrValues layers);
  hostPackages = lib.concatMap (name: cfg.platforms.${name}.packages) (lib.attrNames platforms) ++ [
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
}
