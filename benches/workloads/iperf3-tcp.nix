import ./shared/iperf3.nix {
  description = "Bulk TCP with iperf3";
  params.size = {
    default = 131072;
    min = 1;
    max = 1048576;
    description = "Bytes in each write.";
  };
}
