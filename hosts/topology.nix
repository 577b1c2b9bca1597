# The measured links. Each role names its links by the role at the other end.
rec {
  subnets = {
    client = "10.1.0.0/24";
    server = "10.2.0.0/24";
  };

  links = {
    client.security = {
      interface = "to-security";
      address = "10.1.0.2";
      mac = "02:00:0a:01:00:02";
    };
    security.client = {
      interface = "to-client";
      address = "10.1.0.1";
      mac = "02:00:0a:01:00:01";
    };
    security.server = {
      interface = "to-server";
      address = "10.2.0.1";
      mac = "02:00:0a:02:00:01";
    };
    server.security = {
      interface = "to-security";
      address = "10.2.0.2";
      mac = "02:00:0a:02:00:02";
    };
  };

  prefix = 24;

  # The defaults of the rule variables. Most real rules have $HOME_NET at one end and $EXTERNAL_NET at the
  # other, so the client has to be outside $HOME_NET.
  variables = {
    HOME_NET = subnets.server;
    EXTERNAL_NET = "!$HOME_NET";
    AIM_SERVERS = "$EXTERNAL_NET";
    HTTP_PORTS = "80";
    SHELLCODE_PORTS = "!80";
    ORACLE_PORTS = "1521";
    SSH_PORTS = "22";
    DNP3_PORTS = "20000";
    MODBUS_PORTS = "502";
    FILE_DATA_PORTS = "[$HTTP_PORTS,110,143]";
    FTP_PORTS = "21";
    GENEVE_PORTS = "6081";
    VXLAN_PORTS = "4789";
    TEREDO_PORTS = "3544";
    SIP_PORTS = "[5060,5061]";
  }
  // builtins.listToAttrs (
    map
      (name: {
        inherit name;
        value = "$HOME_NET";
      })
      [
        "HTTP_SERVERS"
        "SMTP_SERVERS"
        "SQL_SERVERS"
        "DNS_SERVERS"
        "TELNET_SERVERS"
        "DC_SERVERS"
        "DNP3_SERVER"
        "DNP3_CLIENT"
        "MODBUS_CLIENT"
        "MODBUS_SERVER"
        "ENIP_CLIENT"
        "ENIP_SERVER"
      ]
  );
}
