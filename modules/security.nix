# The role between the other two, which runs the defence.
{
  imports = [ ./role.nix ];
  tollgate.role = "security";

  # container-in-vm runs all three roles in this guest, from image layers on erofs disks.
  boot.kernelModules = [
    "erofs"
    "overlay"
    "veth"
  ];
}
