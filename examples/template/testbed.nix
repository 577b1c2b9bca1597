# A NixOS module for all three roles.
{ pkgs, ... }:
{
  boot.kernelPackages = pkgs.linuxPackages_6_12;

  tollgate.extensions = [ ./string-match.nix ];
  tollgate.settings.iperf3-tcp.streams = 4;
}
