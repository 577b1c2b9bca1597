# The name of a user's file, such that the paths relative to it keep working. "${file}" would copy it alone.
lib: file:
let
  path = /. + builtins.unsafeDiscardStringContext (toString file);
  parts = lib.path.subpath.components (lib.path.removePrefix (/. + builtins.storeDir) path);
  tree = builtins.path {
    path = /. + "${builtins.storeDir}/${lib.head parts}";
    name = "source";
  };
in
# A file outside the store stays outside: its neighbours may be a whole home folder.
if lib.isPath file && lib.path.hasStorePathPrefix path then
  lib.concatStringsSep "/" ([ tree ] ++ lib.tail parts)
else
  toString file
