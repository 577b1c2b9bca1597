# Suricata's command line without the capture method. The testbed's addresses and what the harness reads are
# set here and not in the configuration file, so that they hold under a user's own suricata.yaml too.
{
  params,
  rules,
  dir,
  variables,
  ...
}:
let
  config = if params.config == null then "${dir}/tuned.yaml" else params.config;
  set = builtins.concatMap (setting: [
    "--set"
    setting
  ]);
in
[
  "suricata"
  "-c"
  config
  "-S"
  rules
  "-l"
  dir
  "--init-errors-fatal"
]
++ set [
  "vars.address-groups.HOME_NET=${variables.HOME_NET}"
  "vars.address-groups.EXTERNAL_NET=${variables.EXTERNAL_NET}"
  "classification-file=${dir}/empty"
  "reference-config-file=${dir}/empty"
  "threshold-file=${dir}/empty"
  "stats.enabled=yes"
  "stats.interval=1"
  "unix-command.enabled=yes"
  "unix-command.filename=${dir}/command.socket"
  # The testbed sets the offloads, and its control measures what they cost.
  "capture.disable-offloading=no"
  # Far behind the entries that a user's lists have.
  "logging.outputs.99=console"
  "logging.outputs.99.console.enabled=yes"
  "outputs.99=fast"
  "outputs.99.fast.enabled=yes"
  "outputs.99.fast.filename=alerts.log"
]
