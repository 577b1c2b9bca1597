let
  kilobytes = map (size: size * 1000);
  experiment = workload: set: {
    configs = [
      "b1"
      "b2"
      "b3"
      "b4"
    ];
    workloads = [ workload ];
    set = builtins.listToAttrs (
      map (name: {
        name = "${workload}.${name}";
        value = set.${name};
      }) (builtins.attrNames set)
    );
  };
  tls = [
    false
    true
  ];
in
{
  description = "The tests of RFC 9411's section 7 on B1 to B4, for HTTP and HTTPS";
  experiments = [
    (experiment "mix" { strict = [ true ]; })
    (experiment "http-connections" {
      inherit tls;
      size = kilobytes [
        1
        2
        4
        16
        64
      ];
    })
    (experiment "http-throughput" {
      inherit tls;
      size = kilobytes [
        1
        16
        64
        256
      ];
    })
    (experiment "http-throughput" {
      inherit tls;
      mixed = [ true ];
    })
    (experiment "http-latency" {
      inherit tls;
      size = kilobytes [
        1
        16
        64
      ];
      requests = [
        1
        10
      ];
    })
    (experiment "http-capacity" { inherit tls; })
  ];
}
