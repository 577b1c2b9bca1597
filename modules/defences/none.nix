{
  description = "No defence: plain routing, the baseline of every cost";
  # For --capture and tollgate shell. Every kit holds this entry.
  packages = {
    nix = [ "tcpdump" ];
    debian = [ "tcpdump" ];
  };
  proof = "passes";
}
