# make [BUILD=dir] [CFLAGS=...]; make install PREFIX=dir
PREFIX ?= /usr/local
BUILD ?= build
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

libraries := libbrotlidec libcrypto libhs libmnl libnetfilter_queue libpcre2-8 libpcap zlib jansson
objects := $(patsubst %.c,$(BUILD)/%.o,$(sort $(wildcard core/*.c application/*.c rules/*.c cli/*.c)))
# The prefix map keeps the build folder's name out of the program.
flags := -std=gnu11 -D_GNU_SOURCE -pthread -Wall -Wextra -Wno-unused-parameter -Werror \
	-ffile-prefix-map=$(CURDIR)=. $(shell $(PKG_CONFIG) --cflags $(libraries))
links := -pthread $(shell $(PKG_CONFIG) --libs $(libraries))

$(BUILD)/tollgate-sniffer: $(objects)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(links)

# Everything but main(), for the fuzzers.
$(BUILD)/libtollgate.a: $(filter-out %/main.o,$(objects))
	$(AR) rcsD $@ $^

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(flags) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

install: $(BUILD)/tollgate-sniffer
	install -D -m 755 $< $(PREFIX)/bin/tollgate-sniffer

clean:
	rm -rf $(BUILD)

.PHONY: install clean
-include $(objects:.o=.d)
