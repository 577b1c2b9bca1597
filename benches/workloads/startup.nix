{
  description = "Time from starting a server role to its first answer, and its memory when idle";
  local = true;
  fresh = true;
  client = [ "true" ];
  headline = "time";
  better = "lower";
  metrics = {
    time = {
      json = "seconds";
      unit = "s";
    };
    idle_memory = {
      json = "memory";
      unit = "B";
    };
  };
}
