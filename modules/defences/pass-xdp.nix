import ./pass/bpf.nix "xdp"
// {
  description = "The driver's XDP hook, with no inspection";
  # XDP sees single frames, so attaching it would turn segmentation offload off anyway.
  link.offloads = false;
}
