import ./shared/iperf3.nix {
  description = "UDP with iperf3: what arrives, loss and jitter";
  params = {
    size = {
      default = 1400;
      min = 16;
      max = 65507;
      description = "Bytes in each datagram.";
    };
    mbps = {
      default = 0;
      min = 0;
      max = 1000000;
      description = "Offered Mbit/s of each stream; 0 is as fast as the client can send.";
    };
  };
  options = params: [
    "--udp"
    "--bitrate=${toString params.mbps}M"
  ];
  flows = [
    {
      protocol = "udp";
      port = 5201;
    }
  ];
  metrics = {
    offered = {
      json = "end.sum_sent.bits_per_second";
      unit = "bit/s";
    };
    loss = {
      json = "end.sum_received.lost_percent";
      per = 100;
      unit = "1";
    };
    jitter = {
      json = "end.sum_received.jitter_ms";
      per = 1000;
      unit = "s";
    };
  };
}
