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

  evaluate =
    form: role:
    lib.nixosSystem {
      modules = [
        role
        common
      ]
      ++ form
      ++ modules;
    };

  disks =
    format:
    lib.mapAttrs (
      _: role:
      import ./detach.nix (
        _:
        (evaluate [
          inputs.nixos-generators.nixosModules.${format}
          ./disk.nix
        ] role).config.system.build.${format}
      )
    ) inputs.self.nixosModules;
in
rec {
  guests = lib.mapAttrs (
    _:
    evaluate [
      inputs.microvm.nixosModules.microvm
      ./microvm.nix
    ]
  ) inputs.self.nixosModules;
  machines = import ./machines.nix { inherit lib guests; };
  qcow2 = disks "qcow";
  raw = disks "raw";
}
