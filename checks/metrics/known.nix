# Workloads whose use of the server role is known beforehand.
let
  python = script: {
    local = true;
    packages.nix = [ "python3" ];
    client = [
      "python3"
      "-c"
      "import os, time\n${script}\nprint('cpus', len(os.sched_getaffinity(0)))"
    ];
    headline = "cpus";
    metrics.cpus = {
      regex = "^cpus (\\d+)";
      unit = "1";
    };
  };
  serving = port: script: {
    inherit port;
    server = [
      "python3"
      "-c"
      "import os, signal, socket, time\nlistener = socket.create_server(('', ${toString port}))\n${script}"
    ];
  };
in
{
  workloads = {
    burns = python "while time.process_time() < 0.6: pass";
    naps = python "for _ in range(1000): time.sleep(0.001)";
    hoards = python "time.sleep(1.2)" // serving 7001 "kept = b'x' * 200_000_000\ntime.sleep(600)";
    returns = python "";
  };
}
