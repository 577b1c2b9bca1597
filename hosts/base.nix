# What the agent and the harness call inside every role, whatever the defence and the workload.
{
  packages = {
    nix = [
      "bash"
      "coreutils"
      "ethtool"
      "iproute2"
      "iptables"
      "kmod"
      "nftables"
      "perf"
      "procps"
      "runc"
      "util-linux"
    ];
    debian = [
      "ethtool"
      "iproute2"
      "iptables"
      "kmod"
      "mount"
      "nftables"
      "linux-perf"
      "procps"
      "python3"
      "runc"
    ];
  };
}
