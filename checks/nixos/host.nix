# A machine on which the user `tester` runs Tollgate.
{
  users.users.tester = {
    isNormalUser = true;
    extraGroups = [
      "kvm"
      "wheel"
    ];
  };
  security.sudo.wheelNeedsPassword = false;

  # The harness unpacks the images into its cache.
  virtualisation.diskSize = 16384;
}
