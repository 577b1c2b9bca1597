# One test of RFC 9411's section 7: GET requests for objects over HTTP/1.1, with or without TLS.
# `objects` gives the sizes that one connection fetches, as a function of the parameters.
{
  objects,
  size ? 1000,
  options ? _: [ ],
  metrics ? _: { },
  validated ? true, # a trial is invalid if 0.001% of its connections fail
  ...
}@test:
import ./synthetic.nix (
  removeAttrs test [
    "objects"
    "size"
    "validated"
  ]
  // {
    unit = "transaction";
    params = test.params or { } // {
      size = {
        default = size;
        min = 1;
        max = 100000000;
        description = "Bytes in each object.";
      };
      tls = (import ./tls.nix).param;
    };
    generator =
      { params, ... }:
      [
        "synthetic.objects"
        (if params.tls then "https" else "http")
      ]
      ++ objects params;
    flows = { params, ... }: [ { port = if params.tls then 443 else 80; } ];
    encrypted = { params, ... }: params.tls;
    # The RFC's criteria apply to its sustain phase, which is the timed window.
    options =
      { warmup, ... }@context:
      options context
      ++ [
        "--tolerance"
        (if validated && !warmup then "0.00001" else 0)
      ];
    metrics =
      { field, optional }@readers:
      {
        connection_rate = field "conversation_rate" "1/s";
        rate_deviation = optional "rate_deviation" "1";
      }
      // metrics readers;
  }
)
