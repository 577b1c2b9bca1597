{
  description = "The rate without loss of B1 to B4, at the Ethernet frame sizes of RFC 2544";
  experiments = [
    {
      configs = [
        "b1"
        "b2"
        "b3"
        "b4"
      ];
      workloads = [ "udp-no-drop" ];
      set."udp-no-drop.frame" = [
        64
        128
        256
        512
        1024
        1280
        1518
      ];
    }
  ];
}
