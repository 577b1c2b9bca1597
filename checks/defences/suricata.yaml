%YAML 1.1
---
# As on a production host: other addresses, no fast log, and nothing on the console.
vars:
  address-groups:
    HOME_NET: "[192.168.0.0/16]"
    EXTERNAL_NET: "any"
runmode: autofp
outputs:
  - eve-log:
      enabled: yes
      filename: eve.json
      types: [alert]
logging:
  outputs:
    - file:
        enabled: yes
        filename: suricata.log
