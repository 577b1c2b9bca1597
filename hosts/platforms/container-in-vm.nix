{
  description = "Three OCI containers inside one QEMU guest, on the guest's kernel";
  driver = "container-in-vm";
  machine = "vm";
}
