# Values for a parameter's `units`: each suffix, and what it multiplies the number by.
{
  time = {
    us = 0.000001;
    ms = 0.001;
    s = 1;
  };
  bitrate = {
    bit = 1;
    kbit = 1000;
    Mbit = 1000000;
    Gbit = 1000000000;
  };
  share."%" = 0.01;
}
