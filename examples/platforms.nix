# Two platforms of one's own:
#   tollgate run crun/none unmitigated/none --with examples/platforms.nix
{
  # The server under another OCI runtime. Its cost is a ratio to `container`.
  platforms.crun = {
    description = "The server under crun";
    driver = "container";
    packages = {
      nix = [ "crun" ];
      debian = [ "crun" ];
    };
    # crun refuses a host that mixes cgroup v1 and v2, even when it is to use neither, so it is shown none.
    runtime = [
      "unshare"
      "--mount"
      "sh"
      "-ec"
      ''mount -t tmpfs tmpfs /sys/fs/cgroup; exec crun --cgroup-manager=disabled "$@"''
      "crun"
    ];
  };

  # Guests with another kernel and command line. Their cost is a ratio to `vm`.
  platforms.unmitigated = {
    description = "VMs with the latest kernel, and without its defences against speculation";
    driver = "vm";
    kernel = {
      nix = "linuxPackages_latest";
      debian = "linux-image-cloud-amd64/trixie-backports";
    };
    cmdline = [ "mitigations=off" ];
  };
}
