# suricata.yaml: the fastest settings under which every loaded rule still sees its traffic.
ruleWords:
let
  parsers = import ./parsers.nix ruleWords;
  settings = {
    # Otherwise Suricata stops looking at these flows after the handshake.
    tls.encryption-handling = "full";
    ssh.encryption-handling = "full";
    # As in the stock file. The built-in limits would hide all but 4 KB of a body from the rules.
    http.libhtp.default-config = {
      request-body-limit = "100kb";
      response-body-limit = "100kb";
    };
    # Unlike the others, this parser has no built-in port, and stays off without one.
    dnp3.detection-ports.dp = 20000;
  };
in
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
    # Our sniffer and Snort validate none either. The keywords for checksums compute their own.
    checksum-validation = false;
    memcap = "256mb";
    reassembly = {
      memcap = "512mb";
      depth = "1mb";
    };
  };
  # By default a flow that a parser mistakes for its protocol is dropped: nuttcp's HELO reads as SMTP. With
  # "ignore" the rules still see the flow.
  app-layer.error-policy = "ignore";
  app-layer.protocols = builtins.mapAttrs (name: parser: parser // settings.${name} or { }) parsers;
}
