# Suricata's command line without the capture method. The rule variables and what the harness reads are set
# here and not in the configuration file, so that they hold under a user's own suricata.yaml too.
{
  params,
  rules,
  thresholds,
  dir,
  data,
  variables,
  addressVariables,
  portVariables,
  workers,
  cpus,
  ...
}:
let
  inherit (builtins) concatMap;
  own = params.config != null;
  set = concatMap (setting: [
    "--set"
    setting
  ]);
  group = kind: map (name: "vars.${kind}-groups.${name}=${variables.${name}}");

  # Without CPU affinity, the runmode autofp takes its number of workers only as a ratio to the online CPUs,
  # and in a container those are all of the host's. The added half keeps rounding from losing a worker.
  workerCount = if workers.count != null then workers.count else workers.perCpu * cpus;
  withWorkerCount = [
    "sh"
    "-ec"
    ''
      ratio=$((($0 * 1000000 + 500000) / $(grep -c '^cpu[0-9]' /proc/stat)))e-6
      exec "$@" --set threading.detect-thread-ratio=$ratio
    ''
    (builtins.floor workerCount)
  ];
in
(if workers != null then withWorkerCount else [ ])
++ [
  "suricata"
  "-c"
  (if own then params.config else "${dir}/tuned.yaml")
  "-S"
  rules
  # A user's logs can be large, and `dir` is in memory.
  "-l"
  data
  "--data-dir"
  dir
  "--init-errors-fatal"
]
++ set (group "address" addressVariables ++ group "port" portVariables)
++ set [
  "default-rule-path=${dir}"
  "classification-file=${dir}/empty"
  "reference-config-file=${dir}/empty"
  "threshold-file=${thresholds}"
  "stats.enabled=yes"
  "stats.interval=1"
  "unix-command.enabled=yes"
  "unix-command.filename=${dir}/command.socket"
  # The testbed sets the offloads, and its control measures what they cost.
  "capture.disable-offloading=no"
  "logging.outputs.0=console"
  "logging.outputs.0.console.enabled=yes"
  # Index 99 keeps this output clear of those in a user's suricata.yaml.
  "outputs.99=fast"
  "outputs.99.fast.enabled=yes"
  "outputs.99.fast.filename=${data}/alerts.log"
]
