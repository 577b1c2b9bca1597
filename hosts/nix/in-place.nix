# The path of a user's file inside its source tree, so that relative paths in it keep working.
# "${file}" would copy the file to the store without its neighbours.
lib: file:
let
  path = /. + builtins.unsafeDiscardStringContext (toString file);
  parts = lib.path.subpath.components (lib.path.removePrefix (/. + builtins.storeDir) path);
  tree = builtins.path {
    path = /. + "${builtins.storeDir}/${lib.head parts}";
    name = "source";
  };
in
# A file outside the store is not copied, because its tree could be a whole home folder.
if lib.isPath file && lib.path.hasStorePathPrefix path then
  lib.concatStringsSep "/" ([ tree ] ++ lib.tail parts)
else
  toString file
