let
  common = import ./sniffer/common.nix;
in
{
  description = "Our sniffer in the kernel, as a netfilter module";
  needs = [ "guest-kernel" ];
  build = {
    sources = [
      ../../kmod
      ../../sniffer
    ];
    script = "make -C kmod install PREFIX=$out KDIR=$KDIR";
    kernel = true;
  };
  params.rules = common.rulesParam;
  enforces = "kmod";
  setup = context: [
    (common.compileFor "kmod" context)
    [
      "insmod"
      "${context.out}/lib/tollgate.ko"
      "rules=${common.image context}"
    ]
  ];
  stop = [
    [
      "rmmod"
      "tollgate"
    ]
  ];
  counters = [
    {
      file = "/proc/net/tollgate";
      inherit (common) read;
      rules.json = "rules";
    }
  ];
  proof = "blocks-marker";
}
