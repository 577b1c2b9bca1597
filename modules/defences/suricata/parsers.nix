# Which of Suricata's application parsers a ruleset needs: `ruleWords` in, `app-layer.protocols` out.
#
# A parser is switched off only if every word of every rule is known not to need it. So a keyword that is not
# listed here, such as file.data, lua or app-layer-protocol, leaves all the usual parsers on.
ruleWords:
let
  inherit (builtins)
    any
    attrNames
    concatMap
    concatStringsSep
    elem
    filter
    mapAttrs
    match
    ;

  # Protocols and keywords that read only packets, streams and flows, or that modify the keyword before them.
  neutral = concatStringsSep "|" [
    "ip|ipv[46]|ip[46]|pkthdr|tcp|tcp-pkt|tcp-stream|udp|icmp|icmpv[46]|sctp"
    "msg|sid|gid|rev|priority|classtype|reference|metadata|target|requires|alert|noalert|tag|bypass"
    "content|pcre|nocase|depth|offset|distance|within|startswith|endswith|fast_pattern|prefilter|rawbytes"
    "byte_(test|jump|math|extract)|isdataat|dsize|bsize|base64_(decode|data)|pkt_data|replace|asn1|rpc"
    "flow|flow\\..*|flowbits|flowint|flowvar|hostbits|xbits|stream_size|threshold|detection_filter"
    "(ip|ipv[46]|tcp|udp|icmpv[46]|vlan)\\..*|.*-csum|(decode|engine|stream)-event|dataset|datarep|iprep|geoip"
    "ttl|tos|id|ipopts|ip_proto|l3_proto|sameip|fragbits|fragoffset|flags|seq|ack|window|i(type|code)|icmp_.*"
    "entropy|absent|(compress|strip)_whitespace|to_(md5|sha1|sha256|lowercase|uppercase)|dotprefix|domain|tld"
    "url_decode|xor|from_base64|pcrexform|header_lowercase|strip_pseudo_headers"
  ];

  # A parser is needed by its own name, and by the keywords NAME.* and NAME_*. `also` matches further words.
  # `via` lists the parsers that can hand a flow over to it, as SMTP does after STARTTLS.
  # An `optional` parser is off in Suricata's stock configuration.
  parsers = {
    bittorrent-dht = { };
    dcerpc = {
      also = "dce_.*";
      via = [ "smb" ];
    };
    dhcp = { };
    dnp3.optional = true;
    dns.via = [ "doh2" ];
    doh2.via = [
      "dns"
      "http2"
    ];
    enip = {
      also = "cip_service";
      optional = true;
    };
    ftp.also = "ftp-data|ftpdata_command|ftpbounce";
    http.also = "http1|uricontent|urilen";
    # Most HTTP keywords read HTTP/2 too.
    http2 = {
      also = "http([._].*)?|uricontent|urilen";
    };
    ike.also = "ikev2";
    imap = { };
    krb5 = { };
    ldap = { };
    mdns.via = [ "dns" ];
    modbus.optional = true;
    mqtt = { };
    nfs = { };
    ntp = { };
    pgsql.optional = true;
    pop3 = { };
    quic.also = "ja[34]s?[._].*";
    rdp = { };
    rfb = { };
    sip.also = "sdp\\..*";
    smb = { };
    smtp.also = "email\\..*";
    snmp = { };
    ssh = { };
    telnet = { };
    tftp = { };
    tls = {
      also = "ssl_.*|ja[34]s?[._].*";
      via = [
        "ftp"
        "ldap"
        "pgsql"
        "pop3"
        "smtp"
      ];
    };
    websocket = { };
  };

  needs =
    name: word:
    match "${name}([._].*)?" word != null
    || (parsers.${name} ? also && match parsers.${name}.also word != null);
  isKnown = word: match neutral word != null || any (name: needs name word) (attrNames parsers);
  named = filter (name: any (needs name) ruleWords) (attrNames parsers);
  usual = filter (name: !parsers.${name}.optional or false) (attrNames parsers);

  withCarriers =
    names:
    let
      more = filter (name: !elem name names) (concatMap (name: parsers.${name}.via or [ ]) names);
    in
    if more == [ ] then names else withCarriers (names ++ more);
  wanted = named ++ (if builtins.all isKnown ruleWords then [ ] else usual);
  # Any protocol on TCP can follow an HTTP CONNECT or Upgrade.
  enabled = withCarriers (if wanted == [ ] then [ ] else wanted ++ [ "http" ]);
in
mapAttrs (name: _: { enabled = elem name enabled; }) parsers
