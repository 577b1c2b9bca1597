{
  defences = {
    wireguard-gateway = {
      variantOf = "wireguard";
      set.span = "gateway";
    };
    ipsec-gateway = {
      variantOf = "ipsec";
      set.span = "gateway";
    };
    overclaims = {
      variantOf = "wireguard-gateway";
      proof = "no-clear-text";
    };
    leaves-a-module = {
      variantOf = "portblock";
      stop = [ ];
    };
  };
}
