# tollgate run b3 --with examples/workload.nix --workload redis-incr --profile quick
{
  workloads.redis-incr = {
    description = "Counters in Redis";
    packages.debian = [ "redis-server" ];
    packages.nix = [ "redis" ];
    params.clients = {
      default = 8;
      min = 1;
      description = "Parallel connections.";
    };
    port = 6390;
    server = "exec redis-server --port 6390 --protected-mode no --save ''";
    client =
      {
        server,
        params,
        count,
        ...
      }:
      "redis-benchmark -h ${server} -p 6390 -t incr -c ${toString params.clients} -n ${count} --csv";
    headline = "rate";
    metrics = {
      rate = {
        csv = "rps";
        unit = "1/s";
      };
      latency_p99 = {
        csv = "p99_latency_ms";
        per = 1000;
        unit = "s";
      };
      requests = {
        run = "count";
        unit = "1";
      };
      # The proof needs a lower bound: a request has 41 bytes and an answer at least 4.
      bytes = {
        run = "count";
        scale = 45;
        unit = "B";
      };
    };
  };
}
