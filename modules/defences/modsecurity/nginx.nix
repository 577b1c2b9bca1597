# nginx.conf. The proxy ends TLS and starts it again, so it reads encrypted requests too.
redirects:
{
  server,
  cpus,
  dir,
  data,
  ...
}:
let
  proxy = scheme: port: listenOptions: ''
    upstream origin-${scheme} { server ${server}:${port}; keepalive 1024; keepalive_requests 2000000000; }
    server {
      listen ${toString redirects.${port}} ${listenOptions} backlog=2048;
      location / { proxy_pass ${scheme}://origin-${scheme}; }
    }
  '';
in
''
  # A user namespace has one user, so the workers cannot become another.
  user root root;
  pid nginx.pid;
  worker_processes ${toString cpus};
  worker_rlimit_nofile 8192;
  # ModSecurity logs a match that does not block at the level info.
  error_log ${data}/error.log info;
  error_log stderr crit;
  events { worker_connections 4096; }
  http {
    access_log off;
    keepalive_requests 2000000000;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    ssl_certificate certificate.pem;
    ssl_certificate_key key.pem;
    proxy_http_version 1.1;
    proxy_set_header Connection "";
    proxy_set_header Host $http_host;
    modsecurity on;
    modsecurity_rules_file ${dir}/modsecurity.conf;
    ${proxy "http" "80" ""}
    ${proxy "https" "443" "ssl"}
  }
''
