{
  description = "“Protecting Cloud Virtual Machines from Hypervisor and Host Operating System Exploits”: KVM and dm-crypt";
  sideBySide = true;
  experiments = [
    {
      configs = [
        "container/none"
        "vm/none"
      ];
      workloads = [
        "hackbench"
        "netperf-stream"
        "netperf-maerts"
        "netperf-rr"
        "memcached"
      ];
    }
    # These have data on the disk.
    {
      configs = [
        "container/none"
        "vm/none"
        "vm/dm-crypt"
      ];
      workloads = [
        "kernbench"
        "apache"
        "mysql"
      ];
      set."apache.tls" = [ true ];
    }
  ];
}
