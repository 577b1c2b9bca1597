import ./shared/perf-bench.nix {
  description = "A switch between two processes that share a CPU and wake each other by pipe, with perf bench";
  # Pinned to one CPU. On two, each process would have its own, and neither would be switched for the other.
  command = ''cpus=$(taskset -cp $$); taskset -c "''${cpus##*[ ,-]}" perf bench sched pipe'';
  each = 2;
}
