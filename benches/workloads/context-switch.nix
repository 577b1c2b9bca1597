import ./shared/perf-bench.nix {
  description = "A switch between two processes that share a CPU and wake each other by pipe, with perf bench";
  # On two CPUs, neither would have to make way for the other.
  command = ''cpus=$(taskset -cp $$); taskset -c "''${cpus##*[ ,-]}" perf bench sched pipe'';
  each = 2;
}
