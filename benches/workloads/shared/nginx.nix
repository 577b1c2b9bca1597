# nginx with one static page. `generator` has the client, whose script prints NAME=VALUE lines.
generator:
let
  page = import ./page.nix;

  field = name: unit: per: {
    regex = "^${name}=(\\S+)";
    inherit unit per;
  };
in
{
  inherit (generator) description headline;
  better = generator.better or "higher";
  packages = builtins.mapAttrs (
    _: own:
    own
    ++ [
      "nginx"
      "openssl"
    ]
  ) generator.packages;
  params =
    generator.params
    // page.params 4096
    // {
      workers = {
        default = 1;
        min = 1;
        max = 256;
        description = "nginx's worker processes.";
      };
    };
  inherit (page) port encrypted prepare;
  files =
    { params, data, ... }:
    generator.files
    // {
      # A user namespace has one user, so the workers cannot become another.
      "nginx.conf" = ''
        daemon off;
        user root root;
        pid nginx.pid;
        worker_processes ${toString params.workers};
        worker_rlimit_nofile 4096;
        events { worker_connections 2048; }
        http {
          access_log off;
          sendfile on;
          tcp_nopush on;
          keepalive_requests 2000000000;
          default_type text/plain;
          client_body_temp_path temp;
          proxy_temp_path temp;
          fastcgi_temp_path temp;
          uwsgi_temp_path temp;
          scgi_temp_path temp;
          server {
            root ${data};
            ${
              if params.tls then
                "listen 443 ssl backlog=2048; ssl_certificate certificate.pem; ssl_certificate_key key.pem;"
              else
                "listen 80 backlog=2048;"
            }
          }
        }
      '';
    };
  server =
    { dir, ... }:
    [
      "nginx"
      "-e"
      "stderr"
      "-p"
      dir
      "-c"
      "nginx.conf"
    ];
  client = context: generator.client context ++ [ (page.url context) ];
  failure.regex = "^failed: (.*)";
  latencies = import ./histogram.nix;
  metrics = {
    rate = field "rate" "1/s" 1;
    requests = field "requests" "1" 1;
    bytes = field "bytes" "B" 1;
    latency_mean = field "mean_us" "s" 1000000;
    latency_p50 = field "p50_us" "s" 1000000;
    latency_p99 = field "p99_us" "s" 1000000;
  };
}
