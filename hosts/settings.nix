# Parameters of the testbed itself, set like any other: --set link.mtu=9000.
let
  role = name: memory: {
    description = "The ${name} role's allotment";
    params = {
      cpus = {
        default = 1;
        min = 1;
        max = 256;
        description = "Virtual CPUs of a VM. Where the host has enough cores, the role is pinned to this many.";
      };
      memory = {
        default = memory;
        min = 256;
        max = 1048576;
        description = "Memory of a VM, in MiB.";
      };
    };
  };
in
{
  client = role "client" 768;
  security = role "security" 1536;
  server = role "server" 1536;

  link = {
    description = "Both measured links";
    params = {
      mtu = {
        default = 1500;
        min = 576;
        max = 65000;
        description = "Largest packet, in bytes.";
      };
      offloads = {
        default = true;
        description = "Segmentation, receive and checksum offloads, on every hop.";
      };
    };
  };

  rules = {
    description = "The rules of every defence";
    params = {
      home = {
        default = "server";
        choices = [
          "server"
          "client"
          "both"
        ];
        description = "Whose subnet is $HOME_NET. With both, $EXTERNAL_NET is any.";
      };
      count = {
        default = 1000;
        min = 0;
        max = 100000;
        description = "Number of generated rules, which --rules replaces.";
      };
      seed = {
        default = 1;
        description = "Seed of the generator.";
      };
    };
  };
}
