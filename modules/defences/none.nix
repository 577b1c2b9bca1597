{
  description = "No defence: plain routing, the baseline of every cost";
  proof = "passes";
}
