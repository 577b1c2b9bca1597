# The catalogue as JSON data for the harness. A field that is a function is called with its context.
# `request` is a JSON file with the extensions. The answer is every entry, called with its defaults, unless the file has
# `queries`, a list of { kind, name, context }, or `paramsOnly`, which leaves out all fields but the parameters.
{ request }:
let
  inherit (builtins)
    attrNames
    isAttrs
    isFunction
    isList
    isPath
    isString
    mapAttrs
    ;

  asked = builtins.fromJSON (builtins.readFile request);
  catalogue = import ./. {
    extensions = map (file: /. + file) asked.extensions;
    inherit load;
  };
  inherit (catalogue) topology;
  conventions = builtins.fromTOML (builtins.readFile ../conventions.toml);

  # Logs each file that an extension reads, so that the results can hold a copy.
  logged = read: file: builtins.trace "reads ${toString file}" (read file);
  load = logged (scopedImport {
    import = load;
    builtins = builtins // {
      import = load;
      readFile = logged builtins.readFile;
    };
  });

  # Turns paths into { file = ...; }. In JSON, Nix would copy them to a store, and the host may have none.
  plain =
    value:
    if isPath value then
      { file = toString value; }
    else if isString value && builtins.hasContext value then
      throw "@path-in-string@"
    else if isFunction value then
      throw "only a whole field can be a function, as in: start = { params, ... }: [ ... ];"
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

  isPorts = name: builtins.match ".*_PORTS" name != null;

  fixed = [
    "build"
    "heavy"
    "packages"
    "params"
    "roles"
  ];

  # Tolerates an invalid `roles`, which the harness reports with a better message.
  firstRole =
    entry:
    builtins.head (
      builtins.filter (role: isString role && topology.links ? ${role}) (
        if isList entry.roles or null then entry.roles else [ ]
      )
      ++ [ "security" ]
    );

  resolve =
    kind: name: entry: given:
    let
      links = given.links or topology.links;
      role = given.role or (firstRole entry);
      context = {
        inherit links role;
        interfaces = map (end: end.interface) (builtins.attrValues links.${role});
        inherit (topology) subnets variables;
        client = links.client.security.address;
        server = links.server.security.address;
        dir = "${conventions.run}/${name}";
        log = "${conventions.run}/${name}/${name}.log";
        data = "${conventions.data}/${name}";
        out = "${conventions.builds}/${entry.variantOf or name}";
        rules = "${conventions.run}/${name}/${conventions.rules}";
        ruleWords = [ ];
        thresholds = "${conventions.run}/${name}/${conventions.thresholds}";
        addressVariables = builtins.filter (name: !isPorts name) (attrNames topology.variables);
        portVariables = builtins.filter isPorts (attrNames topology.variables);
        workers = null;
        marker = "${conventions.marker}0";
        position = 0;
        queue = 0;
        cpus = 1;
        mtu = 1500;
        seconds = 1;
        warmup = false;
        addresses = null;
        converted = { };
        inherit (conventions) count;
      }
      // given
      // {
        params =
          mapAttrs (_: defaultOf) (if isAttrs entry.params or null then entry.params else { })
          // given.params or { };
      };
      call =
        key: field:
        builtins.addErrorContext "tollgate: ${entry.origin}: ${kind}.${name}.${key}" (
          let
            strays = builtins.filter (
              argument: !context ? ${argument} && !(builtins.functionArgs field).${argument}
            ) (attrNames (builtins.functionArgs field));
            value =
              if !isFunction field then
                plain field
              else if builtins.elem key fixed then
                throw "this field cannot be a function, since it is read before there is a context"
              else if strays != [ ] then
                throw "there is no argument '${builtins.head strays}'. Known: ${builtins.concatStringsSep ", " (attrNames context)}."
              else
                plain (field context);
          in
          builtins.deepSeq value value
        );
    in
    mapAttrs call entry;

  paramsOf =
    kind:
    mapAttrs (
      name: entry:
      resolve kind name (builtins.intersectAttrs {
        origin = null;
        params = null;
      } entry) { }
    ) catalogue.${kind};

  withDefaults =
    kind:
    mapAttrs (
      name: entry:
      let
        resolved = resolve kind name entry { };
        # A workload uses its data folder if its definition changes when `data` has another value.
        disk = resolved != resolve kind name entry { data = "/elsewhere"; };
      in
      if kind == "workloads" then resolved // { inherit disk; } else resolved
    );
in
if asked ? queries then
  map (
    query: resolve query.kind query.name catalogue.${query.kind}.${query.name} query.context
  ) asked.queries
else if asked.paramsOnly or false then
  paramsOf "defences" // paramsOf "workloads"
else
  catalogue
  // mapAttrs withDefaults {
    inherit (catalogue)
      defences
      workloads
      suites
      platforms
      ;
  }
