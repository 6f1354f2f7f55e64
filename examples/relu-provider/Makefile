CFLAGS ?= -O2 -Wall
PROVIDER_DIR = $(shell pkg-config --variable=providerdir weft)

relu.so: relu.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags weft) -shared -fPIC -o $@ $<

check: relu.so
	WEFT_PROVIDER_PATH='$(CURDIR)' weft providers --check relu

install: relu.so
	install -D -m 644 -t '$(DESTDIR)$(PROVIDER_DIR)' relu.so

.PHONY: check install
