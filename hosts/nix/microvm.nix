# A role as a microvm.nix guest. The harness chooses accelerator, CPUs, memory, NICs and disks at run time.
{
  config,
  lib,
  pkgs,
  ...
}:
let
  noTimeouts = {
    DefaultDeviceTimeoutSec = "infinity";
    DefaultTimeoutStartSec = "infinity";
  };
in
{
  microvm = {
    hypervisor = "qemu";
    # Without a CPU model the runner passes -enable-kvm, which no later argument can take back.
    cpu = "max";
    # This option would override qemu.package, which a platform may set, and its overlay would evaluate nixpkgs again.
    optimize.enable = false;
    socket = null;
    prettyProcnames = false;

    qemu = {
      package = lib.mkDefault pkgs.qemu_test;
      machine = "q35";
      # Merging pages across guests would cost the host CPU time during a trial.
      machineOpts.mem-merge = "off";
      # The runner asks for io_uring, which hardened hosts and container engines forbid.
      extraArgs = [
        "-set"
        "drive.store.aio=threads"
      ];
    };
    extraArgsScript = toString (
      pkgs.writeShellScript "tollgate-qemu-args" ''printf '%s\n' "''${TOLLGATE_QEMU_ARGS-}"''
    );

    storeDiskErofsFlags = import ./erofs-flags.nix ++ [
      # Unless it finds the first flag, microvm.nix overrides erofs-utils, which every user would then compile.
      # The second turns deduplication off again, because it is slow and single-threaded.
      "-Ededupe"
      "-E^dedupe"
    ];
  };

  # The system holds no defence or workload, so one store disk serves every kit. layers.nix brings them.
  tollgate.preinstalled = [ ];
  boot.kernelModules = [ "overlay" ];
  systemd.services.tollgate-agent.serviceConfig.ExecStart = lib.mkForce (
    lib.escapeShellArgs (
      [
        pkgs.runtimeShell
        "${./mount-layers.sh}"
        (lib.importTOML ../conventions.toml).builds
      ]
      ++ config.tollgate.build.agent
      ++ [
        "--port"
        "agent"
      ]
    )
  );

  # Under emulation a boot can outlast systemd's 90 s. The harness knows the accelerator, and sets the only limit.
  boot.initrd.systemd.settings.Manager = noTimeouts;
  systemd.settings.Manager = noTimeouts;

  # A drop-in for every service. IPAddressDeny= in journald's and udevd's units attaches cgroup eBPF programs, and the
  # first of those turns on a hook for all sockets. A watchdog wakes its daemon every 90 s.
  systemd.packages = [
    (pkgs.writeTextDir "lib/systemd/system/service.d/tollgate.conf" ''
      [Service]
      IPAddressAllow=
      IPAddressDeny=
      WatchdogSec=0
    '')
  ];
  # The root is a tmpfs, so a persistent journal would only add a timer that syncs it.
  services.journald.storage = lib.mkDefault "volatile";

  # udev must not rename a NIC or change its address while the harness sets it up.
  networking.usePredictableInterfaceNames = false;
  systemd.network.links."00-tollgate" = {
    matchConfig.OriginalName = "*";
    linkConfig.MACAddressPolicy = "none";
  };

  # On a busy host, the kernel's check of the timer interrupt can fail and panic the guest.
  boot.kernelParams = [ "no_timer_check" ];

  boot.initrd.systemd = {
    enable = true;
    tpm2.enable = false;
  };
  systemd.tpm2.enable = false;
  nix.enable = false;
  system.switch.enable = false;
}
