# make queue|bpf PREFIX=dir, with the folder sniffer beside this one
CFLAGS := -std=gnu11 -O2 -D_GNU_SOURCE -Wall -Wextra -Wno-unused-parameter -Werror
service := ../sniffer/cli/service.c
# The BPF target borrows the C compiler's system headers.
headers = $(shell $(CC) -E -Wp,-v -xc /dev/null 2>&1 | sed -n 's|^ /|-idirafter /|p')

queue:
	$(CC) $(CFLAGS) -pthread -o $(PREFIX)/pass-nfqueue queue.c $(service) \
		$(shell pkg-config --cflags --libs libmnl libnetfilter_queue)

bpf:
	clang --target=bpf -g -fdebug-compilation-dir=. $(CFLAGS) $(headers) $(shell pkg-config --cflags libbpf) \
		-c -o $(PREFIX)/pass.bpf.o pass.bpf.c
	$(CC) $(CFLAGS) -o $(PREFIX)/attach attach.c $(service) $(shell pkg-config --cflags --libs libbpf)

.PHONY: queue bpf
