{
  description = "The server under gVisor, with its own network stack; the other roles under runc";
  driver = "container";
  heavy = true;
  packages = {
    nix = [ "gvisor" ];
    debian = [ "runsc" ];
  };
  # runsc runs its sandbox under another user id, which a user namespace with one id lacks.
  needs = [ "root" ];
  ownKernel = true;
  # Older runsc refuses a network namespace that has /proc/sys/net/core/rmem_default, taking it for the host's.
  # Recent kernels have that file in every namespace, so hide it.
  runtime = [
    "unshare"
    "--mount"
    "sh"
    "-ec"
    ''mount -t tmpfs tmpfs /proc/sys/net/core; exec runsc --ignore-cgroups --panic-log=container.log "$@"''
    "runsc"
  ];
  proof = {
    command = [ "dmesg" ];
    prints = "Starting gVisor";
  };
}
