# Suricata's command line without the capture method. What the harness reads is set here and not in the
# configuration file, so that it holds under a user's own suricata.yaml too.
{
  params,
  rules,
  dir,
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
  "classification-file=${dir}/empty"
  "reference-config-file=${dir}/empty"
  "threshold-file=${dir}/empty"
  "stats.enabled=yes"
  "stats.interval=1"
  "unix-command.enabled=yes"
  "unix-command.filename=${dir}/command.socket"
]
