let
  # Each configuration adds its own baseline. The paper does not measure those in `further`.
  papers = [
    "gvisor/none"
    "kata/none"
    "vm/tetragon"
  ];
  further = [
    "container/seccomp"
    "vm/apparmor"
    "vm/bpf-lsm"
  ];
in
{
  description = "“The Cost of Container Runtime Security”: gVisor, Kata and Tetragon, and three host defences";
  experiments = [
    {
      configs = papers;
      workloads = [
        "nginx"
        "redis"
      ];
      # The paper runs the Phoronix Test Suite: pts/nginx-3.0.1 uses HTTPS, and pts/redis-1.4.0 pipelines.
      set = {
        "nginx.tls" = [ true ];
        "redis.pipeline" = [ 1024 ];
        "redis.size" = [ 4 ];
        "nginx.connections" = [
          20
          100
        ];
        "redis.command" = [
          "get"
          "set"
          "lpop"
          "sadd"
          "lpush"
        ];
      };
    }
    {
      configs = papers;
      workloads = [
        "zstd"
        "unpack"
      ];
      # The paper unpacks a .tar.xz, and does not wait for the disk.
      set = {
        "unpack.xz" = [ true ];
        "unpack.sync" = [ false ];
      };
    }
    {
      configs = further;
      workloads = [
        "nginx"
        "unpack"
      ];
      set = {
        "nginx.tls" = [ true ];
        "nginx.connections" = [ 20 ];
        "unpack.sync" = [ false ];
      };
    }
  ];
}
