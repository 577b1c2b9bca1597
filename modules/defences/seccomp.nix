{
  description = "A seccomp filter on the server, which refuses the system calls that change the machine";
  roles = [ "server" ];
  heavy = true;
  needs = [ "seccomp" ];
  packages.debian = [ "libseccomp2" ];
  build = {
    sources = [ ./seccomp/filter.c ];
    script = ''
      mkdir -p $out/bin
      cc -O2 -Wall -Wextra -Werror -o $out/bin/tollgate-filter filter.c $(pkg-config --cflags --libs libseccomp)
    '';
    packages = {
      nix = [ "libseccomp" ];
      debian = [ "libseccomp-dev" ];
    };
  };
  params.deny = {
    default = toString [
      "acct add_key bpf clock_settime delete_module finit_module fsmount fsopen init_module io_uring_setup"
      "ioperm iopl kexec_file_load kexec_load keyctl mount move_mount open_by_handle_at pivot_root"
      "process_vm_readv process_vm_writev ptrace quotactl reboot request_key setns settimeofday swapoff"
      "swapon umount2 userfaultfd"
    ];
    description = "System calls that fail, separated by spaces. So does unshare, which the proof tries.";
  };
  setup =
    { params, out, ... }:
    [
      [
        "sh"
        "-efc"
        "${out}/bin/tollgate-filter unshare $0 > filter.bpf"
        params.deny
      ]
    ];
  wrap =
    { dir, ... }:
    [
      "setpriv"
      "--no-new-privs"
      "--seccomp-filter=${dir}/filter.bpf"
    ];
  proof = {
    kind = "confines";
    allowed = [ "uname" ];
    refused = [
      "unshare"
      "--uts"
      "true"
    ];
    refusal = "unshare failed: Operation not permitted";
    process = {
      file = "/proc/@pid@/status";
      # A filter that the whole run inherited, as in a CI container, does not set NoNewPrivs by itself.
      matches = "^NoNewPrivs:\\s+1\\nSeccomp:\\s+2$";
    };
  };
}
