# Defences that only seem to protect, and defences that do not clean up.
let
  like = variantOf: fields: { inherit variantOf; } // fields;
  own = refused: more: {
    roles = [ "server" ];
    proof = {
      allowed = "true";
      inherit refused;
    }
    // more;
  };
  flush = "iptables -F FORWARD; iptables -X FORWARD";
  zero = name: [
    {
      command = "echo 0";
      read.${name}.regex = "0";
    }
  ];
  leaves = setup: { inherit setup; };
in
{
  defences = {
    open-firewall = {
      counters = zero "dropped";
      proof = {
        kind = "blocks-port";
        port = 23;
      };
    };
    loose-shaper = like "shaper" {
      proof = {
        kind = "limits-rate";
        rate = 10000000;
      };
    };
    no-tunnel.proof = "no-clear-text";
    bypassed-hook = like "pass-nfqueue" { queues = null; };
    dead-end = {
      setup = "iptables -A FORWARD -p tcp -j REJECT --reject-with tcp-reset";
      stop = flush;
      proof = "passes";
    };
    deaf-sensor = {
      counters = zero "alerts";
      proof = "alerts-marker";
    };
    refuses-nothing = own "true" { };
    refuses-all = own "false" { allowed = "false"; };
    lacks-a-program = own "absent-program" { };
    fails-otherwise = own "cat /absent" { refusal = "Permission denied"; };

    leaves-a-rule = leaves "iptables -A FORWARD -p sctp -j DROP";
    leaves-a-qdisc = leaves "tc qdisc add dev to-server clsact";
    leaves-a-sysctl = leaves "sysctl net.ipv4.ip_default_ttl=9";
    leaves-a-policy = leaves "ip xfrm policy add src 192.0.2.1 dst 192.0.2.2 dir out action block";
    leaves-a-process = leaves "cd /; setsid sleep 600 &";
    hangs-in-setup = {
      setup = "sleep 600";
      ready.timeout = 0.3;
    };
    hangs-in-start = {
      start = "echo starting up; sleep 600";
      ready = {
        log = "never";
        timeout = 0.3;
      };
    };
    hangs-in-stop = {
      stop = "sleep 600";
      ready.timeout = 0.3;
    };
    tidy = {
      setup = "tc qdisc add dev to-server clsact";
      stop = "tc qdisc delete dev to-server clsact";
    };
    read-only = own "touch /etc/probe" { refusal = "Read-only"; } // {
      wrap = [
        "unshare"
        "--mount"
        "sh"
        "-ec"
        ''mount --bind -o ro /etc /etc; exec "$@"''
        "sh"
      ];
    };
  };

  workloads.instant = {
    local = true;
    client = "echo 1";
    headline = "score";
    metrics.score = {
      regex = "1";
      unit = "1";
    };
  };
}
