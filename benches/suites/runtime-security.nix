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
      workloads = [ "zstd" ];
    }
    {
      configs = papers ++ further;
      workloads = [
        "nginx"
        "unpack"
      ];
      # The paper's test does not wait for the disk.
      set = {
        "nginx.connections" = [ 20 ];
        "unpack.sync" = [ false ];
      };
    }
  ];
}
