let
  # nixpkgs builds libdaq without its NFQUEUE module, and Snort without Hyperscan.
  snort =
    pkgs:
    let
      adding = input: old: { buildInputs = old.buildInputs ++ [ input ]; };
      libdaq = pkgs.libdaq.overrideAttrs (adding pkgs.libmnl);
    in
    (pkgs.snort.override { inherit libdaq; }).overrideAttrs (old: {
      buildInputs = old.buildInputs ++ [
        pkgs.libmnl
        pkgs.vectorscan
      ];
      nativeBuildInputs = old.nativeBuildInputs ++ [ pkgs.makeWrapper ];
      cmakeFlags = [ "-DENABLE_STATIC_DAQ=OFF" ];
      postFixup = "wrapProgram $out/bin/snort --add-flags '--daq-dir ${libdaq.lib}/lib/daq'";
    });

  command =
    {
      params,
      rules,
      dir,
      data,
      ...
    }:
    [
      (if params.binary == null then "snort" else params.binary)
      "-c"
      "${dir}/snort.lua"
      "-R"
      rules
      "-l"
      data
      "-Q"
      "--daq"
      "nfq"
      "-s"
      65535
    ];
in
{
  description = "Snort 3 with Hyperscan, inline on NFQUEUE";
  heavy = true;
  needs = { params, ... }: if params.binary == null then [ "packaged-snort" ] else [ ];
  packages = {
    nix = [
      snort
      "gnused"
    ];
    # What a build on Debian 13 links to.
    debian = [
      "libdumbnet1"
      "libhwloc15"
      "libhyperscan5"
      "libluajit-5.1-2"
      "libnuma1"
      "libpcap0.8t64"
      "libudev1"
    ];
  };
  params = {
    binary = {
      type = "file";
      default = null;
      meets = "packaged-snort";
      description = "Your own snort, built for Debian 13 with Hyperscan and a static nfq DAQ.";
    };
    rules = {
      type = "file";
      default = null;
      description = "Rules for this defence alone, in place of the run's.";
    };
    queues = {
      default = 1;
      follows = "security.cpus";
      min = 1;
      max = 64;
      description = "Netfilter queues, with one thread each.";
    };
  };
  enforces = "all";
  files =
    {
      variables,
      addressVariables,
      portVariables,
      ...
    }:
    let
      inherit (builtins)
        attrNames
        concatStringsSep
        replaceStrings
        sort
        stringLength
        ;
      # Snort takes the variables in no certain order, so none may name another.
      # The longest come first, or $LAB would be found in $LAB_HOSTS.
      names = sort (a: b: stringLength a > stringLength b) (attrNames variables);
      once = replaceStrings (map (name: "$" + name) names) (map (name: variables.${name}) names);
      flat = value: if once value == value then value else flat (once value);
      table =
        group: concatStringsSep ", " (map (name: "['${name}'] = '${flat variables.${name}}'") group);
    in
    {
      "snort.lua" = ''
        stream = { }
        stream_ip = { }
        stream_udp = { }
        stream_tcp = { }
        -- Reassembly waits for a second segment, so without detect_raw_tcp a lone one passes unseen.
        search_engine = { search_method = 'hyperscan', detect_raw_tcp = true }
        detection = { hyperscan_literals = true, pcre_to_regex = true }
        -- Under offloads, checksums are not filled in yet.
        network = { checksum_eval = 'none' }
        ips = { variables = { nets = { ${table addressVariables} }, ports = { ${table portVariables} } } }
        alert_fast = { file = true }
      '';
      # Snort 3 writes a content's modifiers after commas. Its drop is for one packet, and lets the
      # retransmission through; block ends the flow, as Suricata's drop does.
      "dialect.sed" = ''
        s/^drop /block /
        s/([^\]); *(offset|depth|distance|within) *: */\1; \2 /g
        :again
        s/([^\]); *(nocase *;|fast_pattern *;|(offset|depth|distance|within) )/\1,\2/
        t again
      '';
    };
  setup =
    { params, rules, ... }:
    [
      [
        "sed"
        "-E"
        "-i"
        "-f"
        "dialect.sed"
        rules
      ]
    ]
    ++ (
      if params.binary == null then
        [ ]
      else
        [
          [
            "chmod"
            "+x"
            params.binary
          ]
        ]
    );
  queues = { params, ... }: params.queues;
  check = context: command context ++ [ "-T" ];
  start =
    { params, queue, ... }@context:
    [
      "stdbuf"
      "-oL"
    ]
    ++ command context
    ++ [
      "-z"
      params.queues
      "--id-zero"
    ]
    ++ builtins.concatLists (
      builtins.genList (n: [
        "-i"
        (queue + n)
      ]) params.queues
    );
  ready.log = "\\+\\+ \\[0\\]";
  counters =
    { data, ... }:
    [
      {
        log = "${data}/*alert_fast.txt";
        read.dropped.count = "^\\S+ +\\[(drop|block|reset)\\]";
        read.alerts.count = "\n";
        rules.regex = "^\\S+ +(?:(?P<drop>\\[(?:drop|block|reset)\\] )|\\[\\w+\\] )?\\[\\*\\*\\] \\[\\d+:(?P<sid>\\d+):(?:.*\\{(?P<protocol>\\w+)\\} (?P<source>\\S+) -> (?P<destination>\\S+)$)?";
      }
    ];
  hook = "pass-nfqueue";
  proof = "blocks-marker";
}
