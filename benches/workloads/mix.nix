let
  share = default: what: {
    inherit default;
    min = 0;
    max = 100;
    description = "Weight of ${what} among the conversations.";
  };
  flowIf =
    weight: protocol: port:
    if weight > 0 then [ { inherit protocol port; } ] else [ ];
in
import ./shared/synthetic.nix {
  description = "Short HTTPS connections, HTTP and DNS, with varied names, URLs, headers and bodies";
  params = {
    https = share 40 "HTTPS connections";
    http = share 30 "HTTP connections";
    dns = share 30 "DNS queries";
    rate = {
      default = 0.0;
      type = "float";
      min = 0;
      max = 10000000;
      description = "Conversations started in each second. With 0, `connections` of them run at once.";
    };
    strict = {
      default = false;
      description = "Make a trial invalid if 0.001% of its conversations fail, as RFC 9411 does.";
    };
  };
  generator =
    { params, ... }:
    if params.https + params.http + params.dns == 0 then
      throw "mix.https, mix.http and mix.dns are all 0, so there is no traffic"
    else
      [
        "synthetic.mix"
        params.https
        params.http
        params.dns
      ];
  flows =
    { params, ... }:
    flowIf params.https "tcp" 443 ++ flowIf params.http "tcp" 80 ++ flowIf params.dns "udp" 53;
  encryptedPorts = [ 443 ];
  encrypted = { params, ... }: params.http + params.dns == 0;
  options =
    { params, warmup, ... }:
    [
      "--rate"
      params.rate
      "--tolerance"
      (if params.strict && !warmup then "0.00001" else 0)
    ];
  headline = "throughput";
  latencies = import ./shared/histogram.nix;
  metrics = import ./shared/completion.nix;
}
