# Three queues that inspect nothing, with the kernel's count of the packets that each one got.
let
  column = queue: { regex = "^ *${queue}(?: +\\d+){6} +(\\d+)"; };
in
{
  defences = {
    spread = {
      variantOf = "pass-nfqueue";
      set.queues = 3;
      proof = "unproven";
      counters = [
        {
          file = "/proc/net/netfilter/nfnetlink_queue";
          read = {
            queue0 = column "0";
            queue1 = column "1";
            queue2 = column "2";
          };
        }
      ];
    };
  };
}
