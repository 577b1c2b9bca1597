# The named configurations. B4 runs in a VM because Tollgate never loads a module into the host's kernel.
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
