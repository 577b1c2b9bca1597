# Derives a platform's `baseline` and `machine` from its other fields.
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
# A platform with its own kernel or runtime is compared with the built-in platform that is named after its driver.
(if (ownGuests || ownRuntime) && platform ? driver then { baseline = platform.driver; } else { })
// (if elem platform.driver or null guestDrivers then { machine = "vm"; } else { })
// platform
// (if ownGuests then { machine = name; } else { })
