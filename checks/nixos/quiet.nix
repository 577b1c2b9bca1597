# A newer nixpkgs must not add anything to a guest that costs time or wakes up during a trial.
{ pkgs, kit }:
let
  inherit (pkgs) lib;
  enabled = units: lib.attrNames (lib.filterAttrs (_: unit: unit.enable) units);

  # These exit during the boot, or sleep until they are asked something.
  harmless = [
    "generate-shutdown-ramfs"
    "lastlog2-import"
    "linger-users"
    "network-local-commands"
    "nscd"
    "post-boot"
    "prepare-kexec"
    "reload-systemd-vconsole-setup"
    "resolvconf"
    "sleep-actions"
    "suid-sgid-wrappers"
    "systemd-modules-load"
    "systemd-pstore"
    "systemd-sysctl"
    "systemd-tmpfiles-resetup"
  ];

  expectations =
    role: guest:
    let
      inherit (guest) config;
      inherit (config.systemd.settings) Manager;
      started = lib.filterAttrs (
        _: unit: unit.wantedBy ++ unit.requiredBy != [ ]
      ) config.systemd.services;
      unknown = lib.subtractLists harmless (enabled started);
    in
    lib.mapAttrs' (what: lib.nameValuePair "the ${role} guest ${what}") {
      "does no accounting" = lib.all (what: !Manager."Default${what}Accounting") [
        "IO"
        "IP"
        "Memory"
        "Tasks"
      ];
      "has no timer: ${toString (enabled config.systemd.timers)}" = enabled config.systemd.timers == [ ];
      "starts no unknown service: ${toString unknown}" = unknown == [ ];
      "does not audit" = config.security.audit.enable == false && !config.security.auditd.enable;
      "does not filter or track connections" =
        !config.networking.firewall.enable
        && !config.networking.nftables.enable
        && !lib.any (lib.hasPrefix "nf_") config.boot.kernelModules;
      "builds its store disk with nixpkgs' own erofs-utils" = lib.any (
        input: input.drvPath == pkgs.erofs-utils.drvPath
      ) config.microvm.storeDisk.nativeBuildInputs;
    };
in
import ./expect.nix pkgs (lib.concatMapAttrs expectations kit.nixosConfigurations)
