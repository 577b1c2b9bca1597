# What the catalogue calls a package: an attribute path in nixpkgs, or a function of nixpkgs.
pkgs: where: package:
let
  inherit (pkgs) lib;
  missing = throw "${where}: nixpkgs has no '${package}'. Find its name at search.nixos.org.";
in
if lib.isFunction package then
  package pkgs
else
  lib.attrByPath (lib.splitString "." package) missing pkgs
