# The sets of guests: `vm`, and one more for each platform that names a machine of its own.
{
  lib,
  guests, # role -> evaluated NixOS system
}:
let
  cfg = guests.security.config.tollgate;

  changes =
    name: platform:
    { pkgs, ... }:
    let
      lookUp = field: import ./look-up.nix pkgs "${platform.origin}: platforms.${name}.${field}";
      qemu = platform.qemu.nix or platform.qemu;
      isBinary = lib.isPath qemu || lib.isString qemu && lib.hasPrefix "/" qemu;
      linked = pkgs.linkFarm "qemu-${name}" {
        "bin/qemu-system-x86_64" = import ./in-place.nix lib qemu;
      };
    in
    {
      boot.kernelPackages = lib.mkIf (platform ? kernel.nix) (
        lib.mkForce (lookUp "kernel.nix" platform.kernel.nix)
      );
      boot.kernelParams = lib.mkAfter platform.cmdline or [ ];
      microvm.qemu.package = lib.mkIf (platform ? qemu.nix || !lib.isAttrs platform.qemu or { }) (
        if isBinary then linked else lookUp "qemu.nix" qemu
      );
    };

  further =
    name: platform:
    lib.optionalAttrs (cfg.platforms.${name}.enable && platform.machine or "vm" != "vm") {
      ${platform.machine} = lib.mapAttrs (
        _: guest: guest.extendModules { modules = [ (changes name platform) ]; }
      ) guests;
    };
in
lib.concatMapAttrs further cfg.build.catalogue.platforms // { vm = guests; }
