# What every kit holds, whatever the run.
{
  # The baseline, the sniffer (the harness parses rules with it) and the workloads of the profiles.
  entries = [
    "none"
    "sniffer"
    "fio"
    "iperf3-tcp"
    "mysql"
    "netperf-rr"
    "netperf-stream"
    "nuttcp"
    "redis"
  ];

  # The programs that the agent and the harness call inside every role.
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
