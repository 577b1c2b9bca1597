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
  params.rules = {
    type = "file";
    default = null;
    description = "Rules for this defence alone, in place of the run's.";
  };
  enforces = "kmod";
  setup =
    {
      rules,
      dir,
      out,
      variables,
      ...
    }:
    [
      (
        [
          "/opt/tollgate/sniffer/bin/tollgate-sniffer"
          "--rules"
          rules
          "--engine"
          "kmod"
          "--emit"
          "${dir}/rules.image"
        ]
        ++ builtins.concatMap (name: [
          "--var"
          "${name}=${variables.${name}}"
        ]) (builtins.attrNames variables)
      )
      [
        "insmod"
        "${out}/lib/tollgate.ko"
        "rules=${dir}/rules.image"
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
      read = builtins.listToAttrs (
        map
          (name: {
            inherit name;
            value.json = name;
          })
          [
            "packets"
            "bytes"
            "dropped"
            "alerts"
            "uninspected"
          ]
      );
    }
  ];
  proof = "blocks-marker";
}
