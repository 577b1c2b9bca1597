#!/bin/sh
# Starts Apache with httpd.conf, under Debian's name for it or its own.
set -eu
if command -v apache2 >/dev/null; then
  program=apache2 MODULES=/usr/lib/apache2/modules
else
  program=httpd MODULES=$(dirname "$(readlink -f "$(command -v httpd)")")/../modules
fi
export MODULES
exec "$program" -d "$PWD" -f httpd.conf -DFOREGROUND
