#include "store/storage_save.h"

#include "base/sandbox/held_files.h"
#include "common/sys/large_bss.h"
#include "store/destination.h"

static HL_LARGE_BSS struct hl_draft draft;

static int check_file(void)
{
	struct stat status;
	int result = hl_storage.is_lost            ? -EBADMSG
	             : hl_storage_is_unreachable() ? -EXDEV
	                                           : hl_sys_stat(hl_destination.profile, &status);

	if (result < 0 || hl_file_id_equal(hl_file_id_in(&status), hl_storage.file))
		return result;
	/* logrotate leaves an empty file. */
	return S_ISREG(status.st_mode) && !status.st_size ? -ENOENT : -ESTALE;
}

int hl_storage_check_file(void)
{
	int result = check_file();

	if (result != -ENOENT && result != -ESTALE)
		return result;
	hl_destination_follow();
	return check_file();
}

static int write_out(const char *path, enum hl_publish how, struct hl_file_id *file)
{
	if (hl_destination_is_unreachable())
		return -EXDEV;
	int result = hl_draft_open(&draft, path);

	for (unsigned i = 0; i < hl_storage.extent_count && result == 0; i++)
		result = hl_sys_write_all(draft.fd, hl_storage.extents[i].bytes, hl_storage.extents[i].size);
	struct hl_file_id written = hl_file_id_of(draft.fd);
	result = hl_draft_close(&draft, result, path, how);
	if (result == 0)
		*file = written;
	return result;
}

/* The header comes last, since it says how much of the file is in use. */
static int write_in_place(void)
{
	uint64_t offset = hl_storage.size;
	int result = 0;

	for (unsigned i = hl_storage.extent_count; i-- > 0 && result == 0;) {
		offset -= hl_storage.extents[i].size;
		result = hl_held_write(HL_HELD_PROFILE, offset, hl_storage.extents[i].bytes,
		                       hl_storage.extents[i].size);
	}
	return result;
}

int hl_storage_restore(void)
{
	int result = hl_storage_check_file();

	if (result != -ENOENT)
		return result;
	hl_destination_hold();
	if (!hl_destination_has_rival()) { /* a newer run may have removed the file */
		result = write_out(hl_destination.profile, HL_REPLACE, &hl_storage.file);
		if (result == 0) {
			HL_PUBLISH(hl_storage.is_mapped, false);
			hl_held_release(HL_HELD_PROFILE);
		}
	}
	hl_destination_release();
	return result;
}

static int save(void)
{
	if (!hl_storage.file.inode)
		return write_out(hl_destination.profile, HL_ONLY_IF_NEW, &hl_storage.file);
	int result = hl_storage_check_file();
	if (result == -ENOENT && (result = hl_storage_restore()) == 0)
		return 0;
	if (!hl_storage.is_lost && hl_held_is_writable(HL_HELD_PROFILE))
		return write_in_place();
	if (result == 0) /* the program may have written over it */
		result = hl_profile_check(hl_destination.profile);
	return result < 0 ? result : write_out(hl_destination.profile, HL_REPLACE, &hl_storage.file);
}

int hl_storage_save(void)
{
	if (hl_storage.is_mapped)
		return 0;
	if (hl_storage.file.inode && hl_held_is_writable(HL_HELD_PROFILE))
		return save();
	hl_destination_hold();
	int result = save();
	hl_destination_release();
	return result;
}

int hl_storage_save_copy(const char *path)
{
	struct hl_file_id copy;

	return hl_storage.is_lost ? -EBADMSG : write_out(path, HL_ONLY_IF_NEW, &copy);
}
