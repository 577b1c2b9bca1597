{
  description = "Three real hosts and their NICs, over OpenSSH; takes --inventory";
  driver = "ssh";
}
