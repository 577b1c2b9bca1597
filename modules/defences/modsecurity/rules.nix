# modsecurity.conf: blocking mode, with request and response bodies inspected, and the Core Rule Set 3.3.
{ params, dir, ... }:
''
  SecRuleEngine On
  SecAuditEngine Off
  SecRequestBodyAccess On
  SecResponseBodyAccess On
  SecResponseBodyMimeType text/plain text/html text/xml
  SecResponseBodyLimit 524288
  SecResponseBodyLimitAction ProcessPartial
  SecDefaultAction "phase:1,log,pass"
  SecDefaultAction "phase:2,log,pass"
  SecAction "id:900000,phase:1,pass,nolog,setvar:tx.crs_setup_version=330,setvar:tx.paranoia_level=${toString params.paranoia}"
  Include ${dir}/crs/*.conf
  # This rule objects to a Host header that is an address, and the testbed's server has no name.
  SecRuleRemoveById 920350
''
