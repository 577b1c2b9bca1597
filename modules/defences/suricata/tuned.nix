# suricata.yaml: the fastest settings that still pass the proof.
{
  runmode = "workers";
  mpm-algo = "hs";
  spm-algo = "hs";
  max-pending-packets = 10000;
  detect = {
    profile = "high";
    # A cache would make later starts look cheaper than the first.
    sgh-mpm-caching = false;
  };
  nfq = {
    mode = "accept";
    batchcount = 20;
    fail-open = false;
  };
  # The built-in limits are far below the stock file's, and a full table drops flows in IPS mode.
  flow.memcap = "256mb";
  stream = {
    inline = "auto";
    memcap = "256mb";
    reassembly = {
      memcap = "512mb";
      depth = "1mb";
    };
  };
  # By default a flow that a parser mistakes for its protocol is dropped: nuttcp's HELO reads as SMTP. With
  # "ignore" the rules still see the flow.
  app-layer.error-policy = "ignore";
  # Otherwise Suricata stops looking at a TLS flow after the handshake.
  app-layer.protocols.tls = {
    enabled = true;
    encryption-handling = "full";
  };
}
