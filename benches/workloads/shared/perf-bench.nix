# A local workload from `perf bench`. Each of its loops does `each` of the operation that is measured.
{
  description,
  command,
  each,
}:
{
  inherit description;
  local = true;
  # perf counts loops in 32 bits, so a long window is made of equal runs, of which the last is read.
  client =
    { count, ... }:
    ''
      loops=$((${count} / ${toString each} + 1)); runs=$((loops / 2000000000 + 1))
      for _ in $(seq $runs); do ${command} --loop $((loops / runs)); done
    '';
  headline = "time";
  better = "lower";
  metrics = {
    time = {
      regex = "([\\d.]+) usecs/op";
      per = 1000000 * each;
      unit = "s";
    };
    rate = {
      regex = "(\\d+) ops/sec";
      scale = each;
      unit = "1/s";
    };
    requests = {
      run = "count";
      unit = "1";
    };
  };
}
