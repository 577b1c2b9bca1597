# The platform ssh on three NixOS hosts with the role modules. The client's host also runs the harness.
{ tollgate }:
{ lib, ... }:
{
  name = "tollgate-ssh";
  qemu.forceAccel = true;

  defaults = {
    services.openssh.enable = true;
    virtualisation = {
      memorySize = 2048;
      # Each host unpacks its role's image.
      diskSize = 16384;
      interfaces.management = {
        vlan = 1;
        assignIP = true;
      };
    };
  };

  nodes = {
    client = {
      imports = [
        ../../modules/client.nix
        ./host.nix
      ];
      environment.systemPackages = [ tollgate ];
      environment.etc."inventory.toml".text = ''
        client = { host = "root@client", to_security = "near" }
        security = { host = "root@security", to_client = "near", to_server = "far" }
        server = { host = "root@server", to_security = "far" }
      '';
      virtualisation.interfaces.near.vlan = 2;
    };
    security = {
      imports = [ ../../modules/security.nix ];
      virtualisation.interfaces = {
        near.vlan = 2;
        far.vlan = 3;
      };
    };
    server = {
      imports = [ ../../modules/server.nix ];
      virtualisation.interfaces.far.vlan = 3;
    };
  };

  testScript = ''
    ${lib.readFile ./measure.py}

    start_all()
    measure_over_ssh({"client": client, "security": security, "server": server})
  '';
}
