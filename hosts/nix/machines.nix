# The sets of guests: `vm`, and one more for each platform that names a machine of its own.
{
  lib,
  guests, # role -> evaluated NixOS system
}:
let
  cfg = guests.security.config.tollgate;
  inherit (cfg.build) catalogue;

  changes =
    name: platform:
    { pkgs, ... }:
    let
      where = field: "${platform.origin}: platforms.${name}.${field}.nix";
      # Falling back to the default would measure another kernel or QEMU than the platform's name says.
      given =
        field:
        platform.${field}.nix
          or (throw "${where field} is missing. Give it, or use the Debian source: ./tollgate");
      lookUp = field: import ./look-up.nix pkgs (where field) (given field);

      binary = if lib.isAttrs platform.qemu then given "qemu" else platform.qemu;
      qemu =
        if lib.isPath binary || lib.isString binary && lib.hasPrefix "/" binary then
          pkgs.linkFarm "qemu-${name}" { "bin/qemu-system-x86_64" = import ./in-place.nix lib binary; }
        else if lib.isAttrs platform.qemu then
          lookUp "qemu"
        else
          throw "${platform.origin}: platforms.${name}.qemu: give the full path of ${binary}.";
    in
    {
      boot.kernelPackages = lib.mkIf (platform ? kernel) (lib.mkForce (lookUp "kernel"));
      boot.kernelParams = lib.mkAfter platform.cmdline or [ ];
      microvm.qemu.package = lib.mkIf (platform ? qemu) qemu;
    };

  further =
    name: platform:
    lib.optionalAttrs (cfg.platforms.${name}.enable && platform.machine or "vm" != "vm") {
      ${platform.machine} = lib.mapAttrs (
        _: guest: guest.extendModules { modules = [ (changes name platform) ]; }
      ) guests;
    };
in
lib.concatMapAttrs further catalogue.platforms // { vm = guests; }
