{
  description = "The whole experiment of the HyperShield paper: its six tools on B1 to B8";
  experiments = [
    {
      configs = [ "all" ];
      workloads = [
        "iperf3-tcp"
        "netperf-stream"
        "nuttcp"
        "redis"
        "mysql"
        "fio"
      ];
    }
  ];
}
