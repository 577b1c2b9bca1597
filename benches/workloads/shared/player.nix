# A workload that the player runs. `script` gives the path of the script in both roles, and `options` those of the
# client; both are functions of the context. `unit` is what `rate` and `requests` count: "conversation" or
# "transaction". `metrics` is a function of two ways to read a NAME=VALUE line.
{
  script,
  options,
  unit ? "conversation",
  ...
}@workload:
let
  field = name: unit: {
    regex = "^${name}=(\\S+)";
    inherit unit;
  };
  optional = name: unit: field name unit // { optional = true; };

  addresses = context: if context.addresses == null then 100 else context.addresses;
  player = side: context: [
    "${context.out}/bin/tollgate-player"
    side
    (script context)
    context.server
    context.client
    "--addresses"
    (addresses context)
    "--timeout"
    context.params.timeout
  ];
in
removeAttrs workload [
  "script"
  "options"
  "unit"
]
// {
  heavy = true;
  packages = {
    nix = workload.packages.nix ++ [ "openssl" ];
    debian = workload.packages.debian ++ [ "openssl" ];
  };
  build = workload.build // {
    sources = [ ../player ] ++ workload.build.sources;
    packages = {
      nix = workload.build.packages.nix or [ ] ++ [ "openssl" ];
      debian = workload.build.packages.debian or [ ] ++ [ "libssl-dev" ];
    };
    script = ''
      flags="-O2 -D_GNU_SOURCE -Wall -Wextra -Werror"
      mkdir $out/bin
      cc $flags -o $out/bin/tollgate-player player/*.c -lssl -lcrypto
      ${workload.build.script}
    '';
  };
  params = {
    connections = {
      default = 64;
      min = 1;
      max = 10000;
      description = "Conversations in progress at once.";
    };
    timeout = {
      default = 2.0;
      type = "float";
      min = 0.1;
      max = 60;
      unit = "s";
      units = (import ../../../hosts/units.nix).time;
      description = "Time without progress after which a conversation has failed. Give a unit, as in 2s.";
    };
  }
  // workload.params;
  inherit addresses;
  server = player "server";
  ready.log = "^listening on";
  client =
    { params, seconds, ... }@context:
    player "client" context
    ++ [
      "--seconds"
      seconds
      "--connections"
      params.connections
    ]
    ++ options context;
  timeout = workload.timeout or ({ params, seconds, ... }: seconds + 2 * params.timeout + 60);
  failure.regex = "^failed: (.*)";
  notes = map (topic: { regex = "^note: ${topic}: (.*)"; }) [
    "capture"
    "limit"
    "coverage"
    "failures"
    "unsteady"
  ];
  metrics = {
    throughput = field "throughput" "bit/s";
    bytes = field "bytes" "B";
    rate = field "${unit}_rate" "1/s";
    requests = optional "${unit}s" "1";
    failed_share = field "failed_share" "1";
    generator_limited = field "generator_limited" "1";
  }
  // workload.metrics { inherit field optional; };
}
