%YAML 1.1
---
vars:
  address-groups:
    HOME_NET: "[192.168.0.0/16]"
    SERVERS: "[10.2.0.2, 192.0.2.0/24]"
  port-groups:
    ADMIN: "22,8443"
