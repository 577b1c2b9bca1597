# What the three roles share as NixOS systems: the agent's unit, and the programs and builds of the entries.
{
  config,
  lib,
  modulesPath,
  ...
}:
let
  cfg = config.tollgate;
  conventions = lib.importTOML ../hosts/conventions.toml;
  installed = cfg.build.contentsOf cfg.preinstalled;
in
{
  imports = [
    ./options.nix
    ./catalogue.nix
    ./assertions.nix
    ./quiet.nix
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
    # Start last, so that no trial overlaps the boot.
    after = [ "multi-user.target" ];
    # The same programs as in the role's OCI image, and no others.
    enableDefaultPath = false;
    path = [ installed.programs ];
    serviceConfig = {
      ExecStart = lib.escapeShellArgs (
        cfg.build.agent
        ++ [
          "--port"
          "agent"
        ]
      );
      StandardError = "journal+console";
      # The agent may make cgroups, but gets no controller: the memory controller alone charges every socket buffer.
      Delegate = "";
      # If a defence runs out of memory, the trial fails and the agent keeps running.
      OOMPolicy = "continue";
      TasksMax = "infinity";
      LimitCORE = 0;
      LimitMEMLOCK = "infinity";
      LimitNOFILE = 524288;
    };
  };

  systemd.tmpfiles.settings.tollgate.${conventions.builds}."L+".argument = "${installed.opt}";
  environment.systemPackages = [ (lib.lowPrio installed.programs) ];
}
