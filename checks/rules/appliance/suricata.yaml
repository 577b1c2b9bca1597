%YAML 1.1
---
# A copy of a gateway's files, with the gateway's own paths, user, CPUs and firewall.
include:
  - /opt/gateway/suricata/conf.d/site.yaml
run-as:
  user: gateway
  group: gateway
pid-file: /run/gateway/suricata.pid
threshold-file: /opt/gateway/suricata/threshold.config
security:
  landlock:
    enabled: yes
runmode: autofp
threading:
  set-cpu-affinity: yes
  cpu-affinity:
    - management-cpu-set:
        cpu: [200]
    - worker-cpu-set:
        cpu: ["201-203"]
        threads: 3
detect:
  profile: low
  delayed-detect: yes
nfq:
  mode: repeat
  batchcount: 5
af-packet:
  - interface: wan0
    threads: 16
datasets:
  agents:
    type: string
    load: /opt/gateway/data/agents.lst
logging:
  default-log-level: error
  default-output-filter: nothing
  outputs:
    - file:
        filename: /opt/gateway/log/suricata.log
outputs:
  - eve-log:
      enabled: yes
      filetype: regular
      filename: /opt/gateway/log/eve.json
      types: [alert]
  - eve-log:
      enabled: yes
      filetype: unix_stream
      filename: /run/gateway/eve.sock
      types: [drop]
  - pcap-log:
      enabled: yes
      filename: alerts.pcap
      dir: /opt/gateway/captures
      conditional: alerts
