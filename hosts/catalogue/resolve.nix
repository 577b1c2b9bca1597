# The catalogue as JSON data for the harness. A field that is a function is called with its context.
# `request` is a JSON file: the extensions, and either no queries (every entry, with its defaults) or
# a list of them: { kind, name, context }.
{ request }:
let
  inherit (builtins)
    isAttrs
    isFunction
    isList
    isPath
    mapAttrs
    ;

  asked = builtins.fromJSON (builtins.readFile request);
  catalogue = import ./. {
    extensions = map (file: /. + file) asked.extensions;
    inherit load;
  };
  inherit (catalogue) topology;

  # Logs each file that an extension reads, so that the results can hold a copy.
  logged = read: file: builtins.trace "reads ${toString file}" (read file);
  load = logged (scopedImport {
    import = load;
    builtins = builtins // {
      import = load;
      readFile = logged builtins.readFile;
    };
  });

  # Paths would be copied to the Nix store, which a host need not have.
  plain =
    value:
    if isPath value then
      { file = toString value; }
    else if isList value then
      map plain value
    else if isAttrs value then
      mapAttrs (key: if key == "nix" then forFlake else plain) value
    else
      value;

  # An element of packages.nix may be a function of nixpkgs, which only the flake can call.
  forFlake =
    value:
    if isFunction value then
      "(a function of nixpkgs)"
    else if isList value then
      map forFlake value
    else
      plain value;

  defaultOf =
    param: if isPath (param.default or null) then toString param.default else param.default or null;

  resolve =
    name: entry: given:
    let
      links = given.links or topology.links;
      context = {
        inherit links;
        inherit (topology) subnets variables;
        client = links.client.security.address;
        server = links.server.security.address;
        role = builtins.head (entry.roles or [ "security" ]);
        dir = "/run/tollgate/${name}";
        data = "/var/lib/tollgate/${name}";
        out = "/opt/tollgate/${entry.variantOf or name}";
        rules = "/run/tollgate/${name}/tollgate.rules";
        marker = "TOLLGATE-MARKER-0";
        queue = 0;
        cpus = 1;
        mtu = 1500;
        seconds = 1;
        count = "@count@";
      }
      // given
      // {
        params = mapAttrs (_: defaultOf) (entry.params or { }) // given.params or { };
      };
      call =
        key: field:
        builtins.addErrorContext "tollgate: ${entry.origin}: ${name}.${key}" (
          let
            value = if isFunction field then plain (field context) else plain field;
          in
          builtins.deepSeq value value
        );
    in
    mapAttrs call entry;

  withDefaults = mapAttrs (name: entry: resolve name entry { });
in
if asked ? queries then
  map (query: resolve query.name catalogue.${query.kind}.${query.name} query.context) asked.queries
else
  catalogue
  // mapAttrs (_: withDefaults) {
    inherit (catalogue)
      defences
      workloads
      suites
      platforms
      ;
  }
