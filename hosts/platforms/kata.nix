{
  description = "The server in a Kata Containers VM, through its containerd shim; the other roles under runc";
  driver = "container";
  heavy = true;
  packages.nix = [
    "containerd"
    "gnugrep"
    "kata-runtime"
  ];
  needs = [
    "kvm"
    "flake"
    "root"
  ];
  shim = "io.containerd.kata.v2";
  ownKernel = true;
  # The image stays on the host, and Kata shares it with the guest.
  proof = {
    command = [
      "cat"
      "/proc/mounts"
    ];
    prints = "^\\S+ / (virtiofs|9p) ";
  };
}
