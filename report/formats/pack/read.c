#include "report/formats/pack/read.h"

#include "common/sys/sys.h"
#include "report/formats/hlprof/profile.h"
#include "report/formats/pack/index.h"
#include "report/formats/pack/name_book.h"
#include "report/util/cursor.h"
#include "report/util/path.h"
#include "report/util/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

_Static_assert(sizeof(struct hl_pack_mark) == 40, "the file format fixes this size");

struct hl_pack_mark hl_pack_mark(struct hl_extent index)
{
	struct hl_pack_mark mark = {
		.skippable_magic = HL_SKIPPABLE_MAGIC,
		.skippable_size = sizeof mark - offsetof(struct hl_pack_mark, magic),
		.version = HL_PACK_VERSION,
		.index = index,
	};

	memcpy(mark.magic, HL_PACK_MAGIC, sizeof mark.magic);
	return mark;
}

bool hl_pack_recognise(const char *content, size_t size)
{
	struct hl_pack_mark mark = hl_pack_mark((struct hl_extent){ 0 });
	size_t at = offsetof(struct hl_pack_mark, magic);

	/* Only the letters count, so that a pack whose line ends were converted is called damaged. */
	return size >= sizeof mark.skippable_magic &&
	       memcmp(content, &mark, sizeof mark.skippable_magic) == 0 &&
	       (size <= at || memcmp(content + at, mark.magic, MIN(size - at, strlen("HLPACK"))) == 0);
}

static int damaged(const struct hl_pack *pack, const char *part, const char *fault, struct hl_error *error)
{
	return HL_FAIL(error, -EINVAL, "%s is damaged: the part with its %s %s", pack->path, part, fault);
}

static int copy_rest(const struct hl_pack *pack, int fd, const struct hl_bytes *start, struct hl_error *error)
{
	uint8_t buffer[1 << 16];
	const uint8_t *bytes = start->items;
	ssize_t count = (ssize_t)start->count;

	for (uint64_t size = 0; count > 0; count = read(fd, buffer, sizeof buffer), bytes = buffer) {
		size += (uint64_t)count;
		if (size > HL_PACK_PIPE_LIMIT)
			return HL_FAIL(error, -EFBIG,
			               "%s is larger than 16 GiB, which is the limit for a pipe", pack->path);
		int result = hl_sys_write_all(pack->spool, bytes, (size_t)count);
		if (result < 0)
			return HL_FAIL(error, result, "cannot keep a temporary copy of %s: %s", pack->path,
			               strerror(-result));
		hl_progress("Reading the pack, MiB", size >> 20, 0);
	}
	return count < 0 ? hl_fail_errno(error, "read", pack->path) : 0;
}

/* Copies a pipe to a temporary file, since the index is at the end and a profile may be read twice. */
static int spool(struct hl_pack *pack, int fd, const struct hl_bytes *start, struct hl_error *error)
{
	const char *variable = getenv("TMPDIR"), *folder = variable && *variable ? variable : "/tmp";
	char *name = hl_path_join(folder, "heapline-report.XXXXXX");
	int result = 0;

	pack->spool = mkostemp(name, O_CLOEXEC);
	if (pack->spool < 0)
		result = HL_FAIL(error, -EIO, "cannot keep a temporary copy of %s in %s: %s", pack->path,
		                 folder, strerror(errno));
	else
		unlink(name);
	free(name);
	if (result == 0)
		result = copy_rest(pack, fd, start, error);
	hl_progress_end();
	if (result == 0 && fstat(pack->spool, &pack->status) != 0)
		return hl_fail_errno(error, "read", pack->path);
	return result;
}

static int check_start(const char *path, const struct hl_bytes *start, struct hl_error *error)
{
	struct hl_pack_mark mark, expected = hl_pack_mark((struct hl_extent){ 0 });

	if (start->count < sizeof mark)
		return HL_FAIL(error, -EINVAL, "%s is cut short", path);
	memcpy(&mark, start->items, sizeof mark);
	if (memcmp(mark.magic, expected.magic, sizeof mark.magic) != 0)
		return HL_FAIL(error, -EINVAL, "%s is damaged: it may have been copied as text", path);
	if (mark.version != HL_PACK_VERSION)
		return HL_FAIL(error, -EINVAL,
		               "%s is a pack of version %" PRIu64
		               ", and this heapline-report reads version %d",
		               path, mark.version, HL_PACK_VERSION);
	if (memcmp(&mark, &expected, sizeof mark) != 0)
		return HL_FAIL(error, -EINVAL, "%s is damaged at its start", path);
	return 0;
}

static int find_index(const struct hl_pack *pack, int fd, struct hl_extent *index, struct hl_error *error)
{
	struct hl_pack_mark mark = { 0 };
	uint64_t size = (uint64_t)pack->status.st_size, end = size - sizeof mark;
	struct hl_cursor cursor = { fd, end, size };

	if (size >= 2 * sizeof mark && !hl_cursor_read(&cursor, &mark, sizeof mark) && errno)
		return hl_fail_errno(error, "read", pack->path);
	struct hl_pack_mark expected = hl_pack_mark(mark.index);
	if (memcmp(&mark, &expected, sizeof mark) != 0)
		return HL_FAIL(error, -EINVAL, "%s is cut short, or damaged at its end", pack->path);
	*index = mark.index;
	if (index->offset < sizeof mark || index->offset > end || index->size != end - index->offset)
		return HL_FAIL(error, -EINVAL, "%s is damaged: it is not as long as it was written",
		               pack->path);
	return 0;
}

static int read_index(struct hl_pack *pack, int fd, struct hl_run *contents, struct hl_error *error)
{
	struct hl_bytes index = { 0 };
	struct hl_extent extent = { 0 };
	int result = find_index(pack, fd, &extent, error);

	if (result < 0)
		return result;
	struct hl_extent parts = { sizeof(struct hl_pack_mark), extent.offset - sizeof(struct hl_pack_mark) };
	const char *fault = hl_part_read(fd, extent, &index);
	if (!fault && !hl_pack_index_decode(&index, pack, parts, contents))
		fault = "has an impossible entry, or is past a limit";
	free(index.items);
	return fault ? damaged(pack, "index", fault, error) : 0;
}

static int check_parts(const struct hl_pack *pack, int fd, const struct hl_run *contents,
                       struct hl_error *error)
{
	struct hl_bytes content = { 0 };
	const char *part = "names", *fault = hl_part_read(fd, pack->names, &content);

	for (size_t i = 0; !fault && i < contents->processes.count; i++) {
		struct hl_extent extent = contents->processes.items[i].packed_profile;
		part = "profiles";
		fault = extent.size ? hl_part_read(fd, extent, &content) : NULL;
		hl_progress("Checking the pack", i, contents->processes.count);
	}
	hl_progress_end();
	free(content.items);
	return fault ? damaged(pack, part, fault, error) : 0;
}

int hl_pack_read(struct hl_run *run, const char *path, int fd, const struct hl_bytes *start,
                 struct hl_error *error)
{
	static uint64_t packs_opened;
	struct hl_pack *pack = hl_alloc(1, sizeof *pack);
	struct hl_run contents = { 0 };
	int result = check_start(path, start, error);

	*pack = (struct hl_pack){ .path = hl_copy(path), .spool = -1, .serial = ++packs_opened };
	HL_PUSH(contents.packs, pack);
	if (result == 0 && fstat(fd, &pack->status) != 0)
		result = hl_fail_errno(error, "read", path);
	if (result == 0 && !S_ISREG(pack->status.st_mode))
		result = spool(pack, fd, start, error);
	if (pack->spool >= 0)
		fd = pack->spool;
	if (result == 0)
		result = read_index(pack, fd, &contents, error);
	if (result == 0)
		result = check_parts(pack, fd, &contents, error);
	if (result == 0)
		hl_run_absorb(run, &contents);
	hl_run_free(&contents);
	return result;
}

static bool is_unchanged(const struct hl_pack *pack, int fd)
{
	struct stat now;

	return fstat(fd, &now) == 0 && now.st_dev == pack->status.st_dev &&
	       now.st_ino == pack->status.st_ino && now.st_size == pack->status.st_size &&
	       hl_nanoseconds(now.st_mtim) == hl_nanoseconds(pack->status.st_mtim);
}

/* Opens the pack anew each time: with a descriptor kept for each, many packs would exceed the limit. */
static int read_part(const struct hl_pack *pack, const char *part, struct hl_extent extent,
                     struct hl_bytes *content, struct hl_error *error)
{
	int fd = pack->spool >= 0 ? pack->spool : open(pack->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (fd < 0)
		return hl_fail_errno(error, "open", pack->path);
	bool unchanged = is_unchanged(pack, fd);
	const char *fault = unchanged ? hl_part_read(fd, extent, content) : NULL;
	if (fd != pack->spool)
		close(fd);
	if (!unchanged)
		return HL_FAIL(error, -ESTALE, "%s was replaced while it was being read", pack->path);
	return fault ? damaged(pack, part, fault, error) : 0;
}

int hl_pack_read_image(const struct hl_process *process, struct hl_bytes *image, struct hl_error *error)
{
	return read_part(process->pack, "profiles", process->packed_profile, image, error);
}

int hl_pack_read_profile(const struct hl_process *process, struct hl_process *profiled,
                         struct hl_recording *recording, struct hl_error *error)
{
	struct hl_bytes image = { 0 };
	int result = hl_pack_read_image(process, &image, error);

	if (result == 0)
		result = hl_profile_read_image(process->profile.path, &image, process->exit_state, profiled,
		                               recording, error);
	free(image.items);
	if (result < 0)
		return result;
	profiled->profile.peak_moved = process->profile.peak_moved;
	profiled->profile.frees_moved = process->profile.frees_moved;
	recording->pack = process->pack;
	return 0;
}

int hl_pack_read_names(const struct hl_pack *pack, struct hl_strings *strings, struct hl_name_book *book,
                       struct hl_error *error)
{
	struct hl_bytes names = { 0 };
	int result = read_part(pack, "names", pack->names, &names, error);

	if (result == 0 && !hl_name_book_decode(&names, strings, book))
		result = damaged(pack, "names", "has an impossible entry, or is past a limit", error);
	free(names.items);
	return result;
}
