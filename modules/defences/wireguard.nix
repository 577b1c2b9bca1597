let
  # WireGuard turns this sysctl off when its device comes up, and never turns it back on.
  redirects = "/proc/sys/net/ipv4/conf/all/send_redirects";
in
import ./tunnel/common.nix {
  # The keys are the ends' names, padded. They guard test traffic, and this way no end has to tell the other.
  setup =
    {
      here,
      there,
      role,
      mtu,
      ...
    }:
    ''
      key() { printf %-32s "tollgate-$1" | base64; }
      key ${here.name} > key
      cat ${redirects} > redirects
      ip link add tollgate-wg mtu ${toString (mtu - 60)} type wireguard
      wg set tollgate-wg private-key key listen-port 51820 fwmark 51820 \
        peer "$(key ${there.name} | wg pubkey)" endpoint ${there.outer}:51820 allowed-ips ${there.carries}
      ip link set tollgate-wg up
      ip route add ${there.carries} dev tollgate-wg table 51820 ${
        if role == "security" then "" else "src ${here.inner}"
      }
      ip rule add not fwmark 51820 table 51820
    '';
  stop = _: ''
    ip rule delete table 51820
    ip link delete tollgate-wg
    cat redirects > ${redirects}
  '';
  bytes = {
    command = [
      "ip"
      "-json"
      "-statistics"
      "link"
      "show"
      "tollgate-wg"
    ];
    read.bytes.json = "sum([0].stats64.[rx.bytes, tx.bytes])";
  };
}
// {
  description = "A WireGuard tunnel";
  needs = [ "wireguard" ];
  packages = {
    nix = [ "wireguard-tools" ];
    debian = [ "wireguard-tools" ];
  };
}
