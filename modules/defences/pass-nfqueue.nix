import ./pass/common.nix "queue" {
  nix = [
    "libmnl"
    "libnetfilter_queue"
    "libnfnetlink"
  ];
  debian = [
    "libmnl-dev"
    "libnetfilter-queue-dev"
  ];
}
// {
  description = "NFQUEUE with no inspection: the hook of the sniffer and of Snort";
  packages.debian = [ "libnetfilter-queue1" ];
  params = {
    queues = {
      default = 1;
      follows = "security.cpus";
      min = 1;
      max = 64;
      description = "Netfilter queues, with one thread each.";
    };
    gso = {
      default = true;
      description = "Take GSO packets whole. Otherwise the kernel cuts them up first.";
    };
  };
  queues = { params, ... }: params.queues;
  start =
    {
      params,
      queue,
      dir,
      out,
      ...
    }:
    [
      "${out}/pass-nfqueue"
      "${dir}/stats"
      queue
      params.queues
      (if params.gso then "whole" else "segmented")
    ];
}
