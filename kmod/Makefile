# make install PREFIX=dir KDIR=kernel-build-dir    the module
# make install-ebpf PREFIX=dir                     the eBPF program and its loader
PREFIX ?= /usr/local
BUILD ?= build
KDIR ?= /lib/modules/$(shell uname -r)/build

# Kbuild writes its objects beside the sources, so it gets copies of them.
# The prefix map keeps that folder's name out of the module.
stage := $(abspath $(BUILD))/module

module:
	mkdir -p $(stage)/core
	cp -p Kbuild module.c $(stage)
	cp -p ../sniffer/core/*.[ch] $(stage)/core
	$(MAKE) -C $(KDIR) M=$(stage) KCPPFLAGS="$(KCPPFLAGS) -ffile-prefix-map=$(stage)=." modules

install: module
	install -D -m 644 $(stage)/tollgate.ko $(PREFIX)/lib/tollgate.ko

CLANG ?= clang
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
flags = -std=gnu11 -Wall -Wextra -Wno-unused-parameter -Werror -ffile-prefix-map=$(CURDIR)=. \
	$(shell $(PKG_CONFIG) --cflags libbpf)
headers := $(wildcard ebpf/*.h ../sniffer/core/*.h ../sniffer/cli/*.h)
# The BPF target has no system headers of its own, so it borrows those of the C compiler.
system_headers = $(shell $(CC) -E -Wp,-v -xc /dev/null 2>&1 | sed -n 's|^ /|-idirafter /|p')

$(BUILD)/tollgate.bpf.o: ebpf/filter.bpf.c $(headers)
	@mkdir -p $(@D)
	$(CLANG) --target=bpf -mcpu=v3 -O2 -g $(flags) -Wno-unused-command-line-argument \
		$(system_headers) -c -o $@ $<

$(BUILD)/tollgate-ebpf: ebpf/loader.c ../sniffer/cli/service.c ../sniffer/core/image.c \
		$(BUILD)/tollgate.bpf.o $(headers)
	$(CC) -D_GNU_SOURCE $(flags) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) -Wa,-I$(BUILD) -o $@ \
		$(filter %.c,$^) $(shell $(PKG_CONFIG) --libs libbpf)

ebpf: $(BUILD)/tollgate-ebpf

install-ebpf: ebpf
	install -D -m 755 $(BUILD)/tollgate-ebpf $(PREFIX)/bin/tollgate-ebpf
	install -D -m 644 $(BUILD)/tollgate.bpf.o $(PREFIX)/lib/tollgate.bpf.o

clean:
	rm -rf $(BUILD)

.PHONY: module install ebpf install-ebpf clean
