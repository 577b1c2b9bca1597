let
  units = 200;
in
import ./shared/repeated.nix {
  description = "Making a process, running `true` in it and waiting for it, with xargs";
  packages.nix = [ "findutils" ];
  prepare = "seq ${toString units} > numbers";
  job = _: {
    inherit units;
    command = "exec xargs --arg-file numbers --max-args 1 true";
  };
}
