# Turns a workload's `image` into a build that flattens it, and a server that runs inside it.
name: workload:
let
  inherit (builtins)
    isFunction
    isPath
    isString
    removeAttrs
    ;
  fail = cause: throw "${workload.origin}: workloads.${name}.${cause}";
  given =
    field: default: context:
    let
      value = workload.${field} or default;
    in
    if isFunction value then value context else value;
  script = text: [
    "sh"
    "-ec"
    text
  ];
  tools = [
    "jq"
    "skopeo"
    "umoci"
  ];
in
if !workload ? image then
  workload
else if !isPath workload.image then
  fail "image: it has to be a path, such as ./server.tar from docker save"
else if workload ? build then
  fail "build: a workload has either an image or a build"
else
  removeAttrs workload [ "image" ]
  // {
    build = {
      sources = [
        workload.image
        ./unpack-image.sh
        ./run-image.sh
      ];
      script = ''
        sh unpack-image.sh '${
          builtins.replaceStrings [ "'" ] [ "'\\''" ] (baseNameOf (toString workload.image))
        }' $out
        cp run-image.sh $out
      '';
      packages = {
        nix = tools;
        debian = tools;
      };
    };
    packages = workload.packages or { } // {
      nix = workload.packages.nix or [ ] ++ [ "gnutar" ];
    };
    prepare =
      { out, data, ... }@context:
      let
        own = given "prepare" [ ] context;
      in
      [ (script "rm -rf ${data}/root; mkdir -p ${data}/root; tar -xf ${out}/root.tar -C ${data}/root") ]
      ++ (if isString own then [ (script own) ] else own);
    server =
      { out, data, ... }@context:
      let
        own = given "server" [ ] context;
      in
      [
        "unshare"
        "--mount"
        "sh"
        "${out}/run-image.sh"
        out
        "${data}/root"
      ]
      ++ (if isString own then script own else own);
  }
