let
  # The RFC's mixed objects.
  mixed = [
    200
    6000
    8000
    9000
    10000
    25000
    26000
    35000
    59000
    347000
  ];
in
import ./shared/rfc9411.nix {
  description = "Throughput, with ten requests on each connection (RFC 9411, 7.3 and 7.7)";
  size = 64000;
  params.mixed = {
    default = false;
    description = "Fetch the RFC's ten mixed objects, of 0.2 to 347 KB, in place of `size`.";
  };
  objects = params: if params.mixed then mixed else builtins.genList (_: params.size) 10;
  headline = "throughput";
}
