let
  # Each brings its baseline. The paper does not measure the further ones.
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
      set = {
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
        "nginx.connections" = [ 20 ];
        "unpack.sync" = [ false ];
      };
    }
  ];
}
