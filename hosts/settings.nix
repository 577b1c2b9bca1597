# Parameters of the testbed itself, set like any other: --set link.mtu=9000.
let
  units = import ./units.nix;
  role = name: memory: more: {
    description = "The ${name} role's allotment";
    params = more // {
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
  client = role "client" 768 {
    addresses = {
      default = null;
      type = "int";
      min = 1;
      max = 253;
      description = "Source addresses of the client, for workloads that can use several. They take 100 by default.";
    };
  };
  security = role "security" 1536 { };
  server = role "server" 1536 { };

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
      delay = {
        default = 0.0;
        type = "float";
        min = 0;
        max = 0.2;
        unit = "s";
        units = units.time;
        description = "Delay in each direction. Give a unit, as in 20ms.";
      };
      loss = {
        default = 0.0;
        type = "float";
        min = 0;
        max = 0.1;
        units = units.share;
        description = "Share of the packets that are lost in each direction. Give a percentage, as in 0.1%.";
      };
      rate = {
        default = 0.0;
        type = "float";
        min = 0;
        max = 1000000000000;
        unit = "bit/s";
        units = units.bitrate;
        description = "Rate limit in each direction. Give a unit, as in 1Gbit; 0 is no limit.";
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
