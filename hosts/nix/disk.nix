# A role on a disk of its own, for other hypervisors and real hosts. One NIC is for management.
{
  config,
  lib,
  ...
}:
let
  nic = config.tollgate.managementInterface;
in
{
  # nixos-generators adds this module for qcow2 images, but not for raw ones.
  boot.initrd.availableKernelModules = [ "virtio_scsi" ];

  networking.usePredictableInterfaceNames = lib.mkDefault false;
  networking.interfaces.${nic}.useDHCP = lib.mkDefault true;

  services.openssh = {
    enable = true;
    startWhenNeeded = true;
    settings = {
      PasswordAuthentication = false;
      KbdInteractiveAuthentication = false;
    };
  };
  systemd.sockets.sshd.socketConfig.BindToDevice = nic;

  # The image holds no password and no key, so the console is the way to add one.
  services.getty.autologinUser = lib.mkDefault "root";
}
