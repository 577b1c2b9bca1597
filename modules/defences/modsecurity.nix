let
  # The proxy listens on these, in place of the server's ports.
  redirects = {
    "80" = 15080;
    "443" = 15443;
  };
  eachPort =
    action: links:
    builtins.concatStringsSep "\n" (
      map (
        port:
        "iptables -t nat ${action} PREROUTING -i ${links.security.client.interface} -p tcp --dport ${port} -j REDIRECT --to-ports ${toString redirects.${port}}"
      ) (builtins.attrNames redirects)
    );
  proofPath = "/tollgate-proof";
in
{
  description = "ModSecurity with the OWASP Core Rule Set, in nginx as a transparent proxy";
  heavy = true;
  packages = {
    # The programs get names of their own, since a workload may bring the plain nginx.
    nix = [
      (
        pkgs:
        pkgs.writeShellScriptBin "nginx-modsecurity" ''
          exec ${pkgs.nginx.override { modules = [ pkgs.nginxModules.modsecurity ]; }}/bin/nginx "$@"
        ''
      )
      (pkgs: pkgs.writeShellScriptBin "core-rule-set" "echo ${pkgs.modsecurity-crs}/rules")
      "openssl"
    ];
    debian = [
      "libnginx-mod-http-modsecurity"
      "modsecurity-crs"
      "nginx"
      "openssl"
    ];
  };
  params.paranoia = {
    default = 1;
    min = 1;
    max = 4;
    description = "The Core Rule Set's paranoia level. Each level adds rules.";
  };
  files = context: {
    "start.sh" = ./modsecurity/start.sh;
    "nginx.conf" = import ./modsecurity/nginx.nix redirects context;
    "modsecurity.conf" = import ./modsecurity/rules.nix context;
  };
  setup =
    { links, ... }:
    ''
      openssl req -x509 -newkey=ec -pkeyopt=ec_paramgen_curve:P-256 -noenc -subj=/CN=proxy -keyout=key.pem -out=certificate.pem
      ${eachPort "-A" links}
    '';
  stop =
    { links, ... }:
    ''
      ${eachPort "-D" links}
      iptables -t nat -X PREROUTING
    '';
  start = [ "./start.sh" ];
  ready.port = redirects."80";
  counters =
    { data, ... }:
    [
      {
        log = "${data}/error.log";
        read.dropped.count = "ModSecurity: Access denied";
        rules.regex = ''ModSecurity: (?:Warning|(?P<drop>Access denied))(?!.*${proofPath}).*?\[id "(?P<sid>\d+)"\].*?\[msg "(?P<message>.*?)"\]'';
      }
    ];
  proof = {
    kind = "blocks-request";
    # A path traversal, which the Core Rule Set refuses at every level.
    path = "${proofPath}?file=../../etc/passwd";
    ports = builtins.sort builtins.lessThan (map builtins.fromJSON (builtins.attrNames redirects));
  };
}
