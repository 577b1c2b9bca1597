import ./shared/perf-bench.nix {
  description = "A system call that does almost nothing (getppid), with perf bench";
  command = "perf bench syscall basic";
  each = 1;
}
