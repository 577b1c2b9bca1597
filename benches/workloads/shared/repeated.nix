# A local workload whose tool does a fixed job. The job is repeated for the length of the window.
# `job` is a function of the context: { command; reset ? ""; units ? 1; }, with shell scripts for the first two.
{ job, ... }@workload:
{
  local = true;
  heavy = true;
  client =
    { seconds, ... }@context:
    let
      this = job context;
    in
    [
      "python3"
      "repeat.py"
      seconds
      (this.units or 1)
      (this.reset or "")
      this.command
    ];
  # The last job runs to its end, however long that takes.
  timeout = { seconds, ... }: seconds + 14400;
  headline = "time";
  better = "lower";
  metrics = {
    time = {
      json = "time";
      unit = "s";
    };
    rate = {
      json = "rate";
      unit = "1/s";
    };
    requests = {
      json = "requests";
      unit = "1";
    };
  };
}
// removeAttrs workload [ "job" ]
// {
  files = {
    "repeat.py" = ./repeat.py;
  }
  // workload.files or { };
}
