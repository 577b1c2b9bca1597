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

clean:
	rm -rf $(BUILD)

.PHONY: module install clean
