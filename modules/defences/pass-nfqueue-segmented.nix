{
  description = "NFQUEUE with no inspection and no GSO: the hook of Suricata";
  variantOf = "pass-nfqueue";
  set.gso = false;
}
