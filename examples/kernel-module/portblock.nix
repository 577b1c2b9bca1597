# tollgate run vm/portblock --with examples/kernel-module/portblock.nix --profile quick
{
  defences.portblock = {
    description = "A kernel module that blocks a UDP port";
    needs = [ "guest-kernel" ];
    build = {
      sources = [ ./portblock.c ];
      kernel = true;
      script = ''
        echo 'obj-m := portblock.o' > Kbuild
        make -C $KDIR M=$PWD modules
        cp portblock.ko $out
      '';
    };
    params.port = {
      default = 69;
      description = "The port to block.";
    };
    setup = { out, params, ... }: "insmod ${out}/portblock.ko port=${toString params.port}";
    stop = "rmmod portblock";
    counters = [
      {
        file = "/sys/module/portblock/parameters/dropped";
        read.dropped.regex = "\\d+";
      }
      # The proof's datagram is not the workload's traffic. This count shows that the module sees that too.
      {
        file = "/sys/module/portblock/parameters/bytes";
        read.bytes.regex = "\\d+";
      }
    ];
    proof =
      { params, ... }:
      {
        kind = "blocks-port";
        inherit (params) port;
      };
  };
}
