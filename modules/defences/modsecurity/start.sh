#!/bin/sh
# Starts nginx with ModSecurity. The flake has the module built in, and Debian loads it.
set -eu
if command -v nginx-modsecurity >/dev/null; then
  program=nginx-modsecurity rules=$(core-rule-set) load=
else
  program=nginx rules=/usr/share/modsecurity-crs/rules
  load='load_module /usr/lib/nginx/modules/ngx_http_modsecurity_module.so;'
fi
ln -s "$rules" crs
exec "$program" -e stderr -p "$PWD" -c nginx.conf -g "$load daemon off;"
