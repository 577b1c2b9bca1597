# One large node runs the real bench-bN as an ordinary user, so it boots the very images that users get.
{
  name,
  bench,
}:
{
  name = "tollgate-${name}";
  # Without nested virtualisation the guests are emulated.
  globalTimeout = 2 * 60 * 60;
  qemu.forceAccel = true;

  nodes.machine = {
    imports = [ ./host.nix ];
    environment.systemPackages = [ bench ];
    virtualisation = {
      cores = 4;
      memorySize = 6144;
      vlans = [ ];
    };
  };

  testScript = ''
    ${builtins.readFile ./measure.py}

    measure(machine, "bench-${name}", "${name}")
  '';
}
