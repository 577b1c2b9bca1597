{
  description = "The server under gVisor, with its own network stack; the other roles under runc";
  driver = "container";
  heavy = true;
  packages = {
    nix = [ "gvisor" ];
    debian = [ "runsc" ];
  };
  # runsc gives its sandbox a user of its own.
  needs = [ "root" ];
  ownKernel = true;
  # Older versions take any network namespace that has /proc/sys/net/core/rmem_default for the host's, and
  # recent kernels have that file in all of them.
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
