let
  # The keys are fixed: they guard test traffic, and a key exchange is not part of the cost per packet.
  key = from: builtins.substring 0 40 (builtins.hashString "sha256" "tollgate-${from.name}");
  tunnel = from: to: "src ${from.outer} dst ${to.outer} proto esp reqid 1 mode tunnel";
  # Without extended sequence numbers, a state would run out after 2^32 packets.
  state =
    from: to:
    "xfrm state add src ${from.outer} dst ${to.outer} proto esp spi 256 reqid 1 mode tunnel replay-window 1024 flag esn aead rfc4106(gcm(aes)) 0x${key from} 128";
  policy =
    direction: from: to:
    "xfrm policy add src ${from.carries} dst ${to.carries} dir ${direction} tmpl ${tunnel from to}";
in
import ./tunnel/common.nix {
  setup =
    { here, there, ... }:
    ''
      ip -batch - <<'END'
      ${state here there}
      ${state there here}
      ${policy "out" here there}
      ${policy "in" there here}
      ${policy "fwd" there here}
      END
    '';
  stop =
    { here, there, ... }:
    ''
      ip xfrm policy deleteall src ${here.carries} dst ${there.carries}
      ip xfrm policy deleteall src ${there.carries} dst ${here.carries}
      ip xfrm state deleteall src ${here.outer} dst ${there.outer}
      ip xfrm state deleteall src ${there.outer} dst ${here.outer}
    '';
  bytes = {
    command = ''
      ip -statistics xfrm state | {
        while read -r first _; do
          case $first in *'(bytes),') sum=$((sum + ''${first%'(bytes),'})) ;; esac
        done
        echo "$sum"
      }
    '';
    read.bytes.regex = "^\\d+$";
  };
}
// {
  description = "An IPsec tunnel: ESP with AES-128-GCM and fixed keys";
  needs = [ "esp" ];
}
