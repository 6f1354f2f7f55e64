CFLAGS ?= -O2 -Wall
PYTHON ?= python3
PROVIDER_DIR = $(shell pkg-config --variable=providerdir weft)

crossings.so: crossings.c
	$(CC) $(CFLAGS) $(shell pkg-config --cflags weft) -shared -fPIC -o $@ $<

case/model.onnx: make_case.py
	$(PYTHON) make_case.py case

check: crossings.so case/model.onnx
	WEFT_PROVIDER_PATH='$(CURDIR)' weft providers --check crossings case

install: crossings.so
	install -D -m 644 -t '$(DESTDIR)$(PROVIDER_DIR)' crossings.so

.PHONY: check install
