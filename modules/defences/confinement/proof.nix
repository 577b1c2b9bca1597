# The proof of a host defence that guards one file. The defence has to place the file `allowed`.
{
  forbidden ? "forbidden",
  refusal,
  process,
}:
{
  kind = "confines";
  allowed = [
    "cat"
    "allowed"
  ];
  refused = [
    "cat"
    forbidden
  ];
  inherit refusal process;
}
