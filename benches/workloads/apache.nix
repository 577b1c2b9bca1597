let
  page = import ./shared/page.nix;
  field = regex: unit: per: { inherit regex unit per; };
in
{
  description = "A static page from Apache, with ApacheBench and a new connection for each request";
  heavy = true;
  packages = {
    nix = [
      "apacheHttpd"
      "openssl"
    ];
    debian = [
      "apache2-bin"
      "apache2-utils"
      "openssl"
    ];
  };
  # Apache refuses to serve as root, and a user namespace has no other user.
  needs = [ "root" ];
  params = page.params 41984 // {
    connections = {
      default = 100;
      min = 1;
      max = 200;
      description = "Parallel requests.";
    };
  };
  inherit (page) port encrypted prepare;
  files =
    { params, data, ... }@context:
    {
      "apache.sh" = ./shared/apache.sh;
      "httpd.conf" = ''
        LoadModule mpm_event_module ''${MODULES}/mod_mpm_event.so
        LoadModule authz_core_module ''${MODULES}/mod_authz_core.so
        <IfModule !unixd_module>
          LoadModule unixd_module ''${MODULES}/mod_unixd.so
        </IfModule>
        ServerName server
        Listen 0.0.0.0:${toString (page.port context)}
        ListenBacklog 2048
        User "#65534"
        Group "#65534"
        PidFile httpd.pid
        DefaultRuntimeDir .
        ErrorLog "|$exec cat >&2"
        DocumentRoot ${data}
        # Every thread exists from the start, so no trial pays for making them.
        ThreadLimit 256
        ThreadsPerChild 256
        ServerLimit 1
        StartServers 1
        MaxRequestWorkers 256
        MaxSpareThreads 512
      ''
      + (
        if params.tls then
          ''
            LoadModule ssl_module ''${MODULES}/mod_ssl.so
            SSLEngine on
            SSLCertificateFile certificate.pem
            SSLCertificateKeyFile key.pem
          ''
        else
          ""
      );
    };
  server = [ "./apache.sh" ];
  # ab refuses fewer requests than connections.
  client =
    { params, count, ... }@context:
    let
      connections = toString params.connections;
    in
    ''
      exec ab -q -c ${connections} -n $((${count} > ${connections} ? ${count} : ${connections})) \
        ${page.url context}
    '';
  failure.regex = "^((?:Failed requests|Non-2xx responses): +[1-9]\\d*)";
  headline = "rate";
  metrics = {
    rate = field "^Requests per second: +(\\S+)" "1/s" 1;
    requests = field "^Complete requests: +(\\d+)" "1" 1;
    bytes = field "^Total transferred: +(\\d+)" "B" 1;
    latency_mean = field "^Time per request: +(\\S+) \\[ms\\] \\(mean\\)" "s" 1000;
    latency_p50 = field "^ +50% +(\\d+)" "s" 1000;
    latency_p99 = field "^ +99% +(\\d+)" "s" 1000;
  };
}
