{
  description = "An AppArmor profile on the server, which mediates files, sockets and signals as a container's does";
  roles = [ "server" ];
  heavy = true;
  needs = [ "server-kernel" ];
  packages = {
    nix = [
      "apparmor-bin-utils"
      "apparmor-parser"
    ];
    debian = [ "apparmor" ];
  };
  files =
    { dir, ... }:
    {
      allowed = "";
      forbidden = "";
      profile = ''
        abi <kernel>,
        profile tollgate flags=(attach_disconnected, mediate_deleted) {
          capability,
          file,
          network,
          signal,
          unix,
          ptrace peer=tollgate,
          deny mount,
          deny /proc/{kcore,sysrq-trigger} rw,
          deny /sys/{firmware,kernel/security}/** rw,
          deny ${dir}/forbidden rw,
        }
      '';
    };
  setup = "apparmor_parser --skip-cache --replace profile";
  stop = "apparmor_parser --skip-cache --remove profile";
  wrap = [
    "aa-exec"
    "--profile=tollgate"
    "--"
  ];
  proof = import ./confinement/proof.nix {
    refusal = "forbidden: Permission denied";
    process = {
      file = "/proc/@pid@/attr/apparmor/current";
      matches = "^tollgate \\(enforce\\)";
    };
  };
}
