# The three roles as NixOS systems, in each of their forms.
{
  inputs,
  modules,
  pkgs,
}:
let
  inherit (inputs.nixpkgs) lib;

  common = {
    nixpkgs.pkgs = pkgs;
    # No state outlives a run.
    system.stateVersion = lib.mkDefault lib.trivial.release;
  };

  rolesWith =
    form:
    lib.mapAttrs (
      _: role:
      lib.nixosSystem {
        modules = [
          role
          common
        ]
        ++ form
        ++ modules;
      }
    ) inputs.self.nixosModules;

  disks =
    format:
    lib.mapAttrs (_: role: role.config.system.build.${format}) (rolesWith [
      inputs.nixos-generators.nixosModules.${format}
      ./disk.nix
    ]);
in
rec {
  guests = rolesWith [
    inputs.microvm.nixosModules.microvm
    ./microvm.nix
  ];
  machines = import ./machines.nix { inherit lib guests; };
  # From the guests' evaluation, so container-in-vm gets kernel modules that fit the guest's kernel.
  images = lib.mapAttrs (
    _: guest: guest.pkgs.callPackage ./oci.nix { contents = guest.config.tollgate.build; }
  ) guests;
  qcow2 = disks "qcow";
  raw = disks "raw";
}
