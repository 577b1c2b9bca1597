let
  field = regex: unit: { inherit regex unit; };
in
{
  description = "Gets and sets on memcached, with memaslap";
  heavy = true;
  packages = {
    nix = [
      "memcached"
      # nixpkgs leaves this program out. Debian's name for it is the newer one.
      (
        pkgs:
        pkgs.libmemcached.overrideAttrs (old: {
          configureFlags = old.configureFlags or [ ] ++ [ "--enable-memaslap" ];
          env = old.env // {
            NIX_CFLAGS_COMPILE = "${old.env.NIX_CFLAGS_COMPILE} -fcommon -pthread";
          };
          postInstall = "ln -s memaslap $out/bin/memcaslap";
        })
      )
    ];
    debian = [
      "memcached"
      "libmemcached-tools"
    ];
  };
  params = {
    connections = {
      default = 50;
      min = 1;
      max = 1000;
      description = "Parallel connections.";
    };
    size = {
      default = 500;
      min = 1;
      max = 500000;
      description = "Bytes in each value.";
    };
    sets = {
      default = 0.5;
      min = 0.01;
      max = 1;
      description = "The share of requests that are sets.";
    };
  };
  files =
    { params, ... }:
    {
      "mix" = ''
        key
        64 64 1
        value
        ${toString params.size} ${toString params.size} 1
        cmd
        0 ${toString params.sets}
        1 ${toString (1 - params.sets)}
      '';
    };
  port = 11211;
  server = [
    "memcached"
    "--user=root"
    "--memory-limit=256"
    "--conn-limit=1020"
  ];
  client =
    {
      params,
      server,
      seconds,
      ...
    }:
    [
      "memcaslap"
      "--servers=${server}:11211"
      "--cfg_cmd=mix"
      "--binary"
      "--threads=1"
      "--concurrency=${toString params.connections}"
      "--win_size=1k"
      "--time=${toString seconds}s"
    ];
  headline = "rate";
  metrics = {
    rate = field "^Run time: .* TPS: (\\d+)" "1/s";
    requests = field "^Run time: .* Ops: (\\d+)" "1";
    misses = field "^get_misses: (\\d+)" "1";
    bytes = field "^read_bytes: (\\d+)" "B";
  };
}
