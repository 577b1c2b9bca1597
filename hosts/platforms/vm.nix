{
  description = "Three QEMU guests with virtio";
  driver = "vm";
  machine = "vm";
}
