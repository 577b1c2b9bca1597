let
  configs = [
    "gvisor/none"
    "kata/none"
    "vm/none"
  ];
in
{
  description = "“A Hardware-Software Co-Design for Efficient Secure Containers”: runc against sandboxes and VMs";
  sideBySide = true;
  experiments = [
    {
      inherit configs;
      workloads = [
        "syscall"
        "page-fault"
        "context-switch"
        "fork-exec"
        "gups"
        "sqlite"
        "memcached"
        "redis"
        "startup"
      ];
      set = {
        "sqlite.storage" = [ "memory" ];
        "sqlite.operation" = [
          "write"
          "read"
        ];
        "redis.size" = [ 500 ];
      };
    }
  ];
}
