# The name in nixpkgs of a requirement from pyproject.toml: "PyYAML>=6" is "pyyaml".
lib: requirement: lib.head (builtins.match "([a-z0-9-]+).*" (lib.toLower requirement))
