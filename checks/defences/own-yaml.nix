{
  defences.own-yaml = {
    variantOf = "suricata";
    set.config = ./suricata.yaml;
  };
}
