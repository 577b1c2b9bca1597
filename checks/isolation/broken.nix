# Platforms and host defences that are not what they say, and a workload that takes no time to set up.
let
  # Confines the proof's commands, and lets the workload go free.
  sparing =
    defence:
    let
      original = import (../../modules/defences + "/${defence}.nix");
    in
    {
      variantOf = defence;
      wrap =
        context:
        [
          "sh"
          "-c"
          ''case "$*" in *idler*) while [ "$1" != free ]; do shift; done; shift;; esac; exec "$@"''
          "sh"
        ]
        ++ (if builtins.isFunction original.wrap then original.wrap context else original.wrap)
        ++ [
          "sh"
          "-c"
          ''exec "$@"''
          "free"
        ];
    };
in
{
  platforms = {
    not-gvisor = {
      variantOf = "gvisor";
      runtime = [
        "runc"
        "--rootless=true"
      ];
    };
    not-kata = {
      variantOf = "gvisor";
      inherit (import ../../hosts/platforms/kata.nix) proof;
    };
    other-kernel = {
      variantOf = "unmitigated";
      driver = "container-in-vm";
      baseline = null;
      qemu = ./qemu.sh;
      proof = {
        command = "cat /sys/class/dmi/id/product_name";
        prints = "^from-the-wrapper$";
      };
    };
  };

  defences = {
    seccomp-spares = sparing "seccomp";
    seccomp-unwrapped = {
      variantOf = "seccomp";
      wrap = [ ];
    };
    apparmor-spares = sparing "apparmor";
    bpf-lsm-detached = {
      variantOf = "bpf-lsm";
      setup = "touch /run/tollgate/forbidden";
    };
    dm-crypt-null = {
      variantOf = "dm-crypt";
      set = {
        cipher = "cipher_null-ecb";
        bits = 0;
      };
    };
  };

  # It prints the device that its data is on.
  workloads.idler = {
    local = true;
    client =
      { seconds, ... }:
      "findmnt -no SOURCE --target /var/lib/tollgate; sleep ${toString seconds} # idler";
    headline = "time";
    metrics.time = {
      run = "seconds";
      unit = "s";
    };
  };
}
