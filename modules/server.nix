# The role that answers the load, and runs local workloads.
{
  imports = [ ./role.nix ];
  tollgate.role = "server";

  # A security module cannot be started after boot. With no profile loaded, AppArmor confines nothing.
  security.lsm = [ "apparmor" ];
}
