import ./pass/bpf.nix "tc"
// {
  description = "The tc ingress hook, with no inspection";
}
