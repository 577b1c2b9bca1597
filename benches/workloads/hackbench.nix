import ./shared/repeated.nix {
  description = "Scheduling and Unix sockets among many processes, with hackbench";
  packages = {
    nix = [ "rt-tests" ];
    debian = [ "rt-tests" ];
  };
  params = {
    groups = {
      default = 2;
      paper = 100;
      min = 1;
      max = 500;
      description = "Groups of 20 senders and 20 receivers.";
    };
    loops = {
      default = 100;
      paper = 500;
      min = 1;
      max = 1000000;
      description = "Messages from each sender to each receiver of its group.";
    };
  };
  job =
    { params, ... }:
    {
      command = ''
        ulimit -n "$(ulimit -Hn)"
        hackbench --groups ${toString params.groups} --loops ${toString params.loops}
      '';
    };
}
