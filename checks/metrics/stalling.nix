# The built-in clients against servers that misbehave in a known way.
{
  workloads = {
    # One connection, whose hundredth response takes 0.3 s.
    slow-once = {
      variantOf = "nginx";
      set.connections = 1;
      server = [
        "python3"
        "-c"
        ''
          import itertools, socket, time
          listener = socket.create_server(("", 80))
          while True:
              with listener.accept()[0] as connection:
                  try:
                      for number in itertools.count(1):
                          if not connection.recv(4096):
                              break
                          time.sleep(0.3 if number == 100 else 0.001)
                          connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
                  except OSError:
                      pass
        ''
      ];
    };
  };

  # Drops the thousandth of every 1,500 datagrams to netperf's server.
  defences.lossy = {
    setup = "iptables -A FORWARD -p udp --dport 12866 -m statistic --mode nth --every 1500 --packet 999 -j DROP";
    stop = "iptables -F FORWARD; iptables -X FORWARD";
  };
}
