# `make` builds the core and the command. docs/building.md lists every target and variable.

CARGO ?= cargo
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
PKGCONFIG_DIR ?= $(LIBDIR)/pkgconfig
LIBRETRO_DIR ?= $(LIBDIR)/libretro
LIBRETRO_INFO_DIR ?= $(PREFIX)/share/libretro/info
CARGO_TARGET_DIR ?= target
CORPUS ?= ../shared/corpus

HOST := $(shell $(CARGO) -vV | sed -n 's/^host: //p')
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)

# libretro's platform names. A platform other than this machine's is cross-compiled for TARGET.
NATIVE := $(if $(findstring windows,$(HOST)),win,$(if $(findstring apple,$(HOST)),osx,unix))
override platform := $(or $(platform),$(NATIVE))
ifeq ($(platform),unix)
  CROSS := x86_64-unknown-linux-gnu
  BUILT := libtessera_libretro.so
  CORE := tessera_libretro.so
else ifneq ($(filter win%,$(platform)),)
  CROSS := $(if $(filter win,$(NATIVE)),,x86_64-pc-windows-gnu)
  BUILT := tessera_libretro.dll
  CORE := tessera_libretro.dll
  EXE := .exe
else ifeq ($(platform),osx)
  CROSS := aarch64-apple-darwin
  BUILT := libtessera_libretro.dylib
  CORE := tessera_libretro.dylib
else ifeq ($(platform),ios-arm64)
  CROSS := aarch64-apple-ios
  BUILT := libtessera_libretro.dylib
  CORE := tessera_libretro_ios.dylib
else ifneq ($(filter android android-arm64,$(platform)),)
  CROSS := aarch64-linux-android
  BUILT := libtessera_libretro.so
  CORE := tessera_libretro_android.so
else
  $(error platform=$(platform) is unknown: use unix, win, osx, ios-arm64 or android)
endif
ifneq ($(platform),$(NATIVE))
  TARGET ?= $(CROSS)
endif

PROFILE := $(if $(filter 1,$(DEBUG)),debug,release)
BUILD_FLAGS := --locked $(if $(filter release,$(PROFILE)),--release) $(if $(TARGET),--target $(TARGET))
OUT := $(CARGO_TARGET_DIR)/$(if $(TARGET),$(TARGET)/)$(PROFILE)
COMMAND := $(OUT)/tessera$(EXE)
INFO := info/tessera_libretro.info
HEADERS := gs/capi/include/tessera.h gs/capi/include/tessera_host.h
# libtessera, shared and static; on Windows also the import library.
LIBRARIES := $(addprefix $(OUT)/,$(subst _libretro,,$(BUILT)) $(if $(findstring msvc,$(or $(TARGET),$(HOST))),\
  tessera.lib tessera.dll.lib,libtessera.a $(if $(EXE),libtessera.dll.a)))
# What Rust's standard library needs when libtessera is linked statically.
STATIC_LIBS := $(if $(EXE),-lntdll -luserenv -lws2_32 -ldbghelp,-lm -ldl -pthread)
DIST := tessera-$(VERSION)-$(or $(TARGET),$(HOST))

# The benchmark set: the dumps that the corpus has a baseline for.
DUMPS ?= $(foreach name,$(sort $(shell tail -n +2 $(CORPUS)/baseline.tsv 2>/dev/null | cut -f1)),\
  $(wildcard $(CORPUS)/dumps/$(name).gs*))

.PHONY: all run test bench headers install install-library dist clean

# The old core is removed first, because overwriting one that is loaded crashes its frontend.
all:
	$(CARGO) build $(BUILD_FLAGS) --workspace --exclude tessera-tests
	rm -f $(CORE)
	cp "$(OUT)/$(BUILT)" $(CORE)

# Unexported and re-exported unexpanded, so that a file name is never read as make or shell text.
unexport CONTENT
run: export TESSERA_CONTENT := $(value CONTENT)
run: all
	scripts/play $(CORE) "$$TESSERA_CONTENT"

# The tests load the core and start the command, which `cargo test` alone does not build.
test:
	scripts/rig install
	$(CARGO) build --locked --workspace
	scripts/rig run cargo test --locked --workspace --no-fail-fast $(TEST_FLAGS)
	TESSERA_STREAMS=64 scripts/rig run-host cargo test --locked --workspace --test exact the_gpu_matches

bench: all
	$(if $(strip $(DUMPS)),,$(error name the dumps to measure: make bench DUMPS="a.gs b.gs.zst"))
	"$(COMMAND)" bench $(DUMPS) $(BENCH_FLAGS)

headers:
	TESSERA_WRITE_HEADERS=1 $(CARGO) test --locked -p tessera-capi --test headers

install-library: all
	install -d "$(DESTDIR)$(LIBDIR)" "$(DESTDIR)$(INCLUDEDIR)" "$(DESTDIR)$(PKGCONFIG_DIR)"
	install -m 644 $(LIBRARIES) "$(DESTDIR)$(LIBDIR)"
	install -m 644 $(HEADERS) "$(DESTDIR)$(INCLUDEDIR)"
	{ printf '%s\n' "libdir=$(LIBDIR)" "includedir=$(INCLUDEDIR)" | sed 's/ /\\ /g'; \
	  sed 's/@VERSION@/$(VERSION)/; s/@STATIC_LIBS@/$(STATIC_LIBS)/' gs/capi/tessera.pc.in; \
	} > "$(DESTDIR)$(PKGCONFIG_DIR)/tessera.pc"

install: install-library
	install -d "$(DESTDIR)$(BINDIR)" "$(DESTDIR)$(LIBRETRO_DIR)" "$(DESTDIR)$(LIBRETRO_INFO_DIR)"
	install -m 755 "$(COMMAND)" "$(DESTDIR)$(BINDIR)"
	install -m 644 $(CORE) "$(DESTDIR)$(LIBRETRO_DIR)"
	install -m 644 $(INFO) "$(DESTDIR)$(LIBRETRO_INFO_DIR)"

dist: all
	rm -rf dist/$(DIST)
	mkdir -p dist/$(DIST)
	cp -R $(CORE) $(INFO) "$(COMMAND)" $(LIBRARIES) $(HEADERS) examples \
	  LICENSE-APACHE LICENSE-MIT $(wildcard README.md docs) dist/$(DIST)
	tar -czf dist/$(DIST).tar.gz -C dist $(DIST)
	rm -rf dist/$(DIST)

clean:
	$(CARGO) clean
	rm -rf dist tessera_libretro*.so tessera_libretro*.dll tessera_libretro*.dylib
