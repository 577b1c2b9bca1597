# tollgate run container/proxy --with examples/proxy/proxy.nix --workload nginx --profile quick
let
  redirect =
    action: links:
    "iptables -t nat ${action} PREROUTING -i ${links.security.client.interface} -p tcp --dport 80 -j REDIRECT --to-ports 15080";
in
{
  defences.proxy = {
    description = "nginx as a transparent proxy that refuses URLs with the marker";
    packages.debian = [ "nginx" ];
    packages.nix = [ "nginx" ];
    files =
      {
        server,
        marker,
        data,
        ...
      }:
      {
        "nginx.conf" = ''
          daemon off; user root root; pid nginx.pid; events { worker_connections 4096; }
          http {
            client_body_temp_path temp; proxy_temp_path temp;
            fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
            map $request_uri $refused { ~${marker} 1; default 0; }
            access_log ${data}/refused.log combined if=$refused;
            upstream origin { server ${server}:80; keepalive 256; }
            server {
              listen 15080;
              if ($refused) { return 403; }
              location / { proxy_pass http://origin; proxy_http_version 1.1; proxy_set_header Connection ""; }
            }
          }
        '';
      };
    setup = { links, ... }: redirect "-A" links;
    stop = { links, ... }: "${redirect "-D" links}; iptables -t nat -X PREROUTING";
    start = "exec nginx -e stderr -p $PWD -c nginx.conf";
    ready.port = 15080;
    counters =
      { data, ... }:
      [
        {
          log = "${data}/refused.log";
          read.dropped.count = "\n";
        }
      ];
    proof = "blocks-request";
  };
}
