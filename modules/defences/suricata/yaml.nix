settings: "%YAML 1.1\n---\n" + builtins.toJSON settings
