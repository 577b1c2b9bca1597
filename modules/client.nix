# The role that generates the load.
{
  imports = [ ./role.nix ];
  tollgate.role = "client";
}
