# Turns off what NixOS does by default that would slow a role down or wake up during a trial.
# The aim is the state of a guest from the Debian source, which runs nothing but the agent.
{ lib, ... }:
{
  systemd.settings.Manager = {
    # IP accounting runs two cgroup eBPF programs on every packet of every service.
    DefaultIPAccounting = false;
    # Each of these enables a cgroup controller, which charges every request, page or fork.
    DefaultIOAccounting = false;
    DefaultMemoryAccounting = false;
    DefaultTasksAccounting = false;
    DefaultTasksMax = "infinity";
  };

  boot.kernel.sysctl = {
    # systemd turns on reverse-path filtering, which is a second route lookup for each packet.
    "net.ipv4.conf.default.rp_filter" = lib.mkDefault 0;
    "net.ipv4.conf.*.rp_filter" = lib.mkDefault 0;
    # The default of Debian's kernel.
    "net.core.default_qdisc" = lib.mkDefault "fq_codel";
  };

  # Timers, and daemons that poll.
  services.fstrim.enable = lib.mkDefault false;
  services.timesyncd.enable = lib.mkDefault false;
  systemd.oomd.enable = lib.mkDefault false;
  systemd.timers.systemd-tmpfiles-clean.enable = lib.mkDefault false;
  # It would compress a crashed process's memory while the next trial runs.
  systemd.coredump.enable = lib.mkDefault false;
}
