# Fills in what follows from a platform's other fields.
name: platform:
let
  inherit (builtins) any elem;
  guestDrivers = [
    "vm"
    "container-in-vm"
  ];
  has = any (field: platform ? ${field});
  ownGuests = has [
    "kernel"
    "cmdline"
    "qemu"
  ];
  ownRuntime = has [
    "runtime"
    "shim"
  ];
in
# Each driver has a plain platform of its name, which is what a changed one is compared with.
(if (ownGuests || ownRuntime) && platform ? driver then { baseline = platform.driver; } else { })
// (if elem platform.driver or null guestDrivers then { machine = "vm"; } else { })
// platform
// (if ownGuests then { machine = name; } else { })
