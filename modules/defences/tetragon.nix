{
  description = "Tetragon in the server's kernel: it traces every process, and kills one that opens a forbidden file";
  roles = [ "server" ];
  heavy = true;
  needs = [
    "flake"
    "server-kernel"
  ];
  packages.nix = [ "tetragon" ];
  files =
    { dir, ... }:
    {
      allowed = "";
      forbidden = "";
      # JSON is valid YAML, so toJSON can write the policy.
      "policy.yaml" = builtins.toJSON {
        apiVersion = "cilium.io/v1alpha1";
        kind = "TracingPolicy";
        metadata.name = "tollgate";
        spec.kprobes = [
          {
            call = "security_file_open";
            syscall = false;
            args = [
              {
                index = 0;
                type = "file";
              }
            ];
            selectors = [
              {
                matchArgs = [
                  {
                    index = 0;
                    operator = "Equal";
                    values = [ "${dir}/forbidden" ];
                  }
                ];
                matchActions = [ { action = "Sigkill"; } ];
              }
            ];
          }
        ];
      };
    };
  start =
    { dir, ... }:
    [
      "tetragon"
      "--tracing-policy=${dir}/policy.yaml"
      "--server-address=unix://${dir}/socket"
      "--export-filename=${dir}/events.json"
      # The proof reads this file, so keep it small: log only the processes that the agent starts.
      ''--export-allowlist={"event_set":["PROCESS_EXEC"],"parent_binary_regex":["python"]}''
      "--export-file-max-size-mb=1000"
    ];
  ready = {
    log = "Listening for events";
    timeout = 600;
  };
  proof =
    { dir, ... }:
    import ./confinement/proof.nix {
      refusal = "exited with status -9";
      process = {
        file = "${dir}/events.json";
        matches = ''"pid": ?@pid@,'';
      };
    };
}
