# A role as a microvm.nix guest. The harness chooses accelerator, CPUs, memory, NICs and disks at run time.
{
  lib,
  pkgs,
  ...
}:
{
  microvm = {
    hypervisor = "qemu";
    # Without a CPU model the runner passes -enable-kvm, which no later argument can take back.
    cpu = "max";
    # It would override qemu.package, which a platform may choose, and add an overlay, which evaluates nixpkgs anew.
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

    # A fixed UUID, and none of the builder's extended attributes, make the disk the same on every build.
    storeDiskErofsFlags = [
      "-zlz4"
      "-x-1"
      "-U"
      "746f6c6c-6761-4465-8000-000000000000"
    ];
  };

  # udev must not rename a NIC or change its address while the harness sets it up.
  networking.usePredictableInterfaceNames = false;
  systemd.network.links."00-tollgate" = {
    matchConfig.OriginalName = "*";
    linkConfig.MACAddressPolicy = "none";
  };

  # The timer check panics a guest that a busy host holds up during boot.
  boot.kernelParams = [ "no_timer_check" ];

  boot.initrd.systemd = {
    enable = true;
    tpm2.enable = false;
  };
  systemd.tpm2.enable = false;
  nix.enable = false;
  system.switch.enable = false;
}
