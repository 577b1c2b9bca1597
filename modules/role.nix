# What every role is as a NixOS system: the agent, the defences' builds, and nothing that disturbs a measurement.
{
  config,
  lib,
  modulesPath,
  ...
}:
let
  cfg = config.tollgate;
in
{
  imports = [
    ./options.nix
    ./catalogue.nix
    ./assertions.nix
    "${modulesPath}/profiles/minimal.nix"
  ];

  networking = {
    hostName = lib.mkDefault cfg.role;
    # The harness sets up the measured links, and any filter or connection tracking on them belongs to a defence.
    useDHCP = false;
    firewall.enable = false;
  };

  # The harness looks for its NICs as soon as the agent answers.
  boot.initrd.kernelModules = [
    "virtio_pci"
    "virtio_blk"
    "virtio_net"
    "virtio_console"
  ];

  # AppArmor cannot be started after boot. Until a defence loads a profile, it confines nothing.
  security.lsm = [ "apparmor" ];

  services.udev.extraRules = ''
    SUBSYSTEM=="virtio-ports", ATTR{name}=="agent", TAG+="systemd", ENV{SYSTEMD_WANTS}="tollgate-agent.service"
  '';

  systemd.services.tollgate-agent = {
    description = "Tollgate agent";
    # No trial overlaps the rest of the boot.
    after = [ "multi-user.target" ];
    # The same programs as in the role's OCI image, and no others.
    enableDefaultPath = false;
    path = [ cfg.build.programs ];
    serviceConfig = {
      ExecStart = lib.escapeShellArgs (
        cfg.build.agent
        ++ [
          "--port"
          "agent"
        ]
      );
      StandardError = "journal+console";
      Delegate = true;
      # A defence that runs out of memory spoils one trial, not the agent.
      OOMPolicy = "continue";
      TasksMax = "infinity";
      LimitMEMLOCK = "infinity";
      LimitNOFILE = 524288;
    };
  };

  systemd.tmpfiles.settings.tollgate."/opt/tollgate"."L+".argument = "${cfg.build.opt}";
  environment.systemPackages = [ (lib.lowPrio cfg.build.programs) ];

  # These would wake up in the middle of a trial.
  services.fstrim.enable = lib.mkDefault false;
  services.timesyncd.enable = lib.mkDefault false;
  systemd.oomd.enable = lib.mkDefault false;
  systemd.timers.systemd-tmpfiles-clean.enable = lib.mkDefault false;
}
