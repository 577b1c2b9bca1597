{
  description = "Three OCI containers under runc, on the host's kernel";
  driver = "container";
}
