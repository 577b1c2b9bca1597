# The named configurations. B4 runs in a VM because it loads a kernel module, which the host's kernel never does.
{
  b1 = "container/none";
  b2 = "container/suricata";
  b3 = "container/sniffer";
  b4 = "container-in-vm/kmod";
  b5 = "vm/none";
  b6 = "vm/suricata";
  b7 = "vm/sniffer";
  b8 = "vm/kmod";
}
