# Expands variants: `{ variantOf = "suricata"; set.queues = 2; }` is that entry with other defaults.
kind: entries:
let
  inherit (builtins)
    attrNames
    elem
    filter
    head
    mapAttrs
    removeAttrs
    ;

  expand =
    seen: name: entry:
    let
      fail = cause: throw "${entry.origin}: ${kind}.${name}.${cause}";
      original = expand (seen ++ [ name ]) entry.variantOf entries.${entry.variantOf};
      params = original.params or { };
      set = entry.set or { };
      strays = filter (param: !params ? ${param}) (attrNames set);
      typeOf = param: param.type or (builtins.typeOf param.default or null);
    in
    if !entry ? variantOf then
      entry
    else if !builtins.isString entry.variantOf || !entries ? ${entry.variantOf} then
      fail "variantOf: it has to be one of ${toString (attrNames entries)}"
    else if elem name seen then
      fail "variantOf: the variants refer to each other in a circle"
    else if !builtins.isAttrs set then
      fail "set: it has to be an attribute set, as in set.queues = 2;"
    else if entry ? build || entry ? params then
      fail "variantOf: a variant has the build and the params of ${entry.variantOf}; give values with set.NAME"
    else if strays != [ ] then
      fail "set.${head strays}: ${entry.variantOf} has no such parameter; it has ${toString (attrNames params)}"
    else
      original
      // {
        description = "${original.description or entry.variantOf}, with other parameters";
      }
      // removeAttrs entry [ "set" ]
      // {
        variantOf = original.variantOf or entry.variantOf;
      }
      // (
        if set == { } then
          { }
        else
          {
            params = mapAttrs (
              key: param:
              if set ? ${key} then
                # The value holds under every profile. The harness checks it against the original's type.
                removeAttrs param [
                  "follows"
                  "paper"
                ]
                // (if typeOf param == "null" then { } else { type = typeOf param; })
                // {
                  default = set.${key};
                }
              else
                param
            ) params;
          }
      );
in
mapAttrs (expand [ ]) entries
