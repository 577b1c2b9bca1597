# tollgate run --suite rulesets --with examples/rulesets/rulesets.nix --profile quick
{
  defences = {
    old-rules = {
      variantOf = "suricata";
      set.rules = ./old.rules;
    };
    new-rules = {
      variantOf = "suricata";
      set.rules = ./new.rules;
    };
  };
  suites.rulesets = {
    description = "What the new rules cost, shuffled with the old ones in one run";
    experiments = [
      {
        configs = [
          "container/old-rules"
          "container/new-rules"
        ];
        workloads = [
          "iperf3-tcp"
          "redis"
        ];
      }
    ];
  };
}
