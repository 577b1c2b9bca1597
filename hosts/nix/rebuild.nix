# A kit with other entries in it. It is evaluated from the flake that made the first, so that flake's modules still apply.
{
  recipe,
  request,
}:
let
  inherit (builtins) mapAttrs storePath;
  asked = builtins.fromJSON (builtins.unsafeDiscardStringContext (builtins.readFile recipe));
  kit = (builtins.getFlake asked.flake).packages.${asked.system}.${asked.name};
in
if kit.pins != asked.pins then
  throw "this kit was built with other inputs than its flake.lock names, so it cannot be extended. Lock them: nix flake lock --override-input NAME URL"
else
  kit.extend {
    inherit (asked) full revision;
    built = {
      images = mapAttrs (_: storePath) asked.built.images;
      runners = mapAttrs (_: mapAttrs (_: storePath)) asked.built.runners;
    };
    requests = asked.requests ++ [ (builtins.fromJSON request) ];
  }
