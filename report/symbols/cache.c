#include "report/symbols/cache.h"

#include "common/run/cache_folder.h"
#include "common/sys/process.h"
#include "common/sys/strbuf.h"
#include "report/formats/pack/name_book.h"
#include "report/formats/pack/part.h"
#include "report/util/folder_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

/* Another format takes another suffix, so that two versions do not replace each other's files. */
#define SUFFIX ".names1"
#define HEX_DIGITS "0123456789abcdef"
enum { MAX_ID_DIGITS = 128, MAX_FILE_SIZE = HL_CACHE_SIZE_LIMIT / 4, LOCK_WAIT_MS = 2000 };

static bool open_folder(struct hl_cache *cache)
{
	struct hl_cache_folder folder;

	if (!cache->tried && hl_cache_folder_find(&folder, environ, HL_CACHE_NAMES)) {
		cache->folder = hl_cache_folder_make(&folder);
		cache->is_open = cache->folder >= 0;
		cache->is_writable = cache->is_open && access(folder.path, W_OK) == 0;
	}
	cache->tried = true;
	return cache->is_open;
}

void hl_cache_close(struct hl_cache *cache)
{
	if (cache->is_open)
		close(cache->folder);
	*cache = (struct hl_cache){ 0 };
}

bool hl_cache_is_writable(struct hl_cache *cache)
{
	return open_folder(cache) && cache->is_writable;
}

/* An identity is not trusted, so the name has only hex digits: the build ID or a hash. To be freed. */
static char *file_name(const char *identity)
{
	const char *id = hl_starts_with(identity, "id ") ? identity + strlen("id ") : "";
	size_t digits = strspn(id, HEX_DIGITS);

	if (digits && digits <= MAX_ID_DIGITS && !id[digits])
		return hl_format("%s" SUFFIX, id);
	return hl_format("%016" PRIx64 SUFFIX, hl_hash_string(0, identity));
}

/* Also matches the temporary NAME~HEX, which a killed report may leave behind. */
static bool is_our_name(const char *name)
{
	size_t digits = strspn(name, HEX_DIGITS);

	if (!digits || !hl_starts_with(name + digits, SUFFIX))
		return false;
	const char *rest = name + digits + strlen(SUFFIX);
	return !*rest || (*rest == '~' && !rest[1 + strspn(rest + 1, HEX_DIGITS)]);
}

static bool read_book(int fd, struct hl_strings *strings, struct hl_name_book *book)
{
	struct hl_bytes content = { 0 };
	struct stat status;
	bool valid = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) && hl_cache_is_private(&status) &&
	             status.st_size <= MAX_FILE_SIZE &&
	             !hl_part_read(fd, (struct hl_extent){ 0, (uint64_t)status.st_size }, &content) &&
	             hl_name_book_decode(&content, strings, book);

	free(content.items);
	return valid;
}

void hl_cache_load(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings)
{
	if (!open_folder(cache))
		return;
	char *name = file_name(build->identity);
	int fd = openat(cache->folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	struct hl_name_book book;
	bool changed = build->changed;

	free(name);
	if (fd < 0)
		return;
	hl_name_book_init(&book);
	if (read_book(fd, strings, &book)) {
		hl_names_merge(build, hl_name_book_build(&book, build->identity), HL_TIE_TO_KNOWN);
		futimens(fd, NULL);
	}
	build->changed = changed;
	hl_name_book_free(&book);
	close(fd);
}

/* Gives up in time, as the holder may be stopped. Without the lock names can be lost, but no file spoiled. */
static void lock(int folder)
{
	for (int waited = 0; waited < LOCK_WAIT_MS; waited++) {
		if (flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return;
		usleep(1000);
	}
}

/* Writing past RLIMIT_FSIZE would end the report with SIGXFSZ. */
static bool may_write(size_t size)
{
	struct rlimit limit;

	return size <= MAX_FILE_SIZE && getrlimit(RLIMIT_FSIZE, &limit) == 0 && size <= limit.rlim_cur;
}

static void replace_file(int folder, const char *identity, const struct hl_bytes *stored)
{
	char *name = file_name(identity);
	char *temporary = hl_format("%s~%x%" PRIx64, name, (unsigned)getpid(), hl_unix_time_ns());
	int fd = openat(folder, temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd >= 0) {
		bool written = write(fd, stored->items, stored->count) == (ssize_t)stored->count;
		if (close(fd) != 0 || !written || renameat(folder, temporary, folder, name) != 0)
			unlinkat(folder, temporary, 0);
	}
	free(temporary);
	free(name);
}

void hl_cache_store(struct hl_cache *cache, struct hl_build_names *build, struct hl_strings *strings)
{
	struct hl_bytes content = { 0 }, stored = { 0 };

	if (!hl_cache_is_writable(cache))
		return;
	lock(cache->folder);
	hl_cache_load(cache, build, strings);
	hl_name_book_encode_build(build, &content);
	if (hl_part_compress(&content, &stored) && may_write(stored.count))
		replace_file(cache->folder, build->identity, &stored);
	flock(cache->folder, LOCK_UN);
	cache->has_grown = true;
	free(content.items);
	free(stored.items);
}

void hl_cache_trim(struct hl_cache *cache)
{
	uint64_t size = 0, count = 0;

	if (!cache->has_grown)
		return;
	cache->has_grown = false;
	struct hl_folder_files files = hl_folder_files_of(cache->folder, "", "", AT_SYMLINK_NOFOLLOW);
	for (size_t i = 0; i < files.count; i++) {
		if (!is_our_name(files.items[i].path))
			continue;
		size += (uint64_t)files.items[i].status.st_size;
		if (++count > HL_CACHE_FILE_LIMIT || size > HL_CACHE_SIZE_LIMIT)
			unlinkat(cache->folder, files.items[i].path, 0);
	}
	hl_folder_files_free(&files);
}
