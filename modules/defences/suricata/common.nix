# What Suricata's modes share. `counters` are a mode's own.
counters: {
  packages = {
    nix = [
      "gnugrep"
      "suricata"
    ];
    debian = [ "suricata/trixie-backports" ];
  };
  params = {
    rules = {
      type = "file";
      default = null;
      description = "Rules for this defence alone, in place of the run's.";
    };
    config = {
      type = "file";
      format = "suricata.yaml";
      default = null;
      description = "Your own suricata.yaml, in place of the tuned one.";
    };
  };
  enforces = "all";
  readsThresholds = true;
  files =
    { ruleWords, ... }:
    {
      "tuned.yaml" = import ./yaml.nix (import ./tuned.nix ruleWords);
      "empty" = "";
    };
  check = context: import ./command.nix context ++ [ "-T" ];
  ready.log = "Engine started";
  # The logs of a user's suricata.yaml would pile up from one start to the next.
  stop = { params, data, ... }: if params.config == null then [ ] else "rm -rf ${data}/*";

  counters =
    {
      dir,
      data,
      params,
      ...
    }:
    let
      # The tuned configuration validates no checksums, so under it this counter would always be 0.
      checksums.invalid_checksums.json = "message.tcp.invalid_checksum";
    in
    [
      {
        log = "${data}/alerts.log";
        read.dropped.count = "^\\S+ +\\[Drop\\]";
        read.alerts.count = "\n";
        rules.regex = "^\\S+ +(?:(?P<drop>\\[Drop\\] )|\\[wDrop\\] )?\\[\\*\\*\\] \\[\\d+:(?P<sid>\\d+):(?:.*\\{(?P<protocol>\\w+)\\} (?P<source>\\S+) -> (?P<destination>\\S+)$)?";
      }
      {
        socket = "${dir}/command.socket";
        send = [
          ''{"version": "0.2"}''
          ''{"command": "dump-counters"}''
        ];
        read =
          counters
          // (if params.config == null then { } else checksums)
          // {
            bytes.json = "message.decoder.bytes";
            bypassed_bytes.json = "message.flow_bypassed.local_bytes";
            packets.json = "message.decoder.pkts";
            # The workers publish their counters every three seconds, but write their log at once.
            synced.json = "message.detect.alert";
          };
      }
    ];
  lag = {
    until = "synced";
    reaches = "alerts";
  };
}
