# What a workload needs to offer TLS. The certificate is made in the server's folder, anew on each boot.
{
  param = {
    default = false;
    description = "Encrypt with TLS, which hides the payload from the defence.";
  };
  prepare =
    params:
    if params.tls then
      [
        [
          "openssl"
          "req"
          "-x509"
          "-newkey=ec"
          "-pkeyopt=ec_paramgen_curve:P-256"
          "-noenc"
          "-subj=/CN=server"
          "-keyout=key.pem"
          "-out=certificate.pem"
        ]
      ]
    else
      [ ];
}
