# make -C cases O=/some/dir    builds every case into O and writes nothing here.
# manifest.tsv says what each case must do (its byte counts are requested sizes).
# Keep plugins/ and locale/ beside the programs.
ifeq ($(O),)
$(error name an output directory: make O=/some/dir)
endif

FLAGS = -O2 -g -Wall -Wextra -D_GNU_SOURCE -pthread -fno-builtin -Wl,-z,now
CASES = $(basename $(wildcard *.c *.cpp))
PLUGINS = $(O)/plugins/libfirst.so $(O)/plugins/libsecond.so $(O)/plugins/librunpath.so

all: $(addprefix $(O)/,$(CASES)) $(PLUGINS) $(O)/locale
.PHONY: all

$(O)/%: %.c case.h | $(O)/plugins
	$(CC) -std=gnu11 $(FLAGS) -o $@ $< $(EXTRA) -ldl $(LIBS)

$(O)/%: %.cpp case.h | $(O)/plugins
	$(CXX) -std=gnu++17 $(FLAGS) -fsized-deallocation -o $@ $< $(LIBS)

$(O)/no_unwind_tables: EXTRA = -fno-asynchronous-unwind-tables -fno-unwind-tables -fomit-frame-pointer
$(O)/dlopen_runpath: EXTRA = -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/plugins'
$(O)/before_and_after_main: EXTRA = -L$(O)/plugins -learly -Wl,-rpath,'$$ORIGIN/plugins'
$(O)/before_and_after_main: $(O)/plugins/libearly.so

$(O)/plugins/libearly.so: support/early.c case.h | $(O)/plugins
	$(CC) -std=gnu11 $(FLAGS) -shared -fPIC -o $@ $<

$(O)/plugins/libfirst.so: DEFS = -DNAME=alloc_in_first_plugin -DPAD=2048
$(O)/plugins/libsecond.so: DEFS = -DNAME=leak_in_second_plugin
$(O)/plugins/librunpath.so: DEFS = -DNAME=leak_in_runpath_plugin
$(PLUGINS): support/plugin.c case.h | $(O)/plugins
	$(CC) -std=gnu11 $(FLAGS) $(DEFS) -shared -fPIC -o $@ $<

# localedef complains about the categories left out, and writes the rest.
$(O)/locale: support/comma.locale
	mkdir -p $@
	localedef -c -i $< $@/comma 2>/dev/null || test -f $@/comma/LC_NUMERIC

$(O)/plugins:
	mkdir -p $@
