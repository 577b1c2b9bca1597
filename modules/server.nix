# The role that answers the load, and runs local workloads.
{
  imports = [ ./role.nix ];
  tollgate.role = "server";
}
