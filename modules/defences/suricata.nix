let
  suricata = import ./suricata/common.nix { rule_drops.json = "message.ips.drop_reason.rules"; };
in
suricata
// {
  description = "Suricata, inline on NFQUEUE";
  params = suricata.params // {
    queues = {
      default = 1;
      follows = "security.cpus";
      min = 1;
      max = 64;
      description = "Netfilter queues, with one worker each.";
    };
  };
  queues = { params, ... }: params.queues;
  start =
    {
      params,
      queue,
      ...
    }@context:
    import ./suricata/command.nix context
    ++ builtins.concatLists (
      builtins.genList (n: [
        "-q"
        (toString (queue + n))
      ]) params.queues
    );
  hook = "pass-nfqueue-segmented";
  proof = "blocks-marker";
}
