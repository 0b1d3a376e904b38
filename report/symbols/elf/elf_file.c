#include "report/symbols/elf/elf_file.h"

#include "report/util/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <zlib.h>

static const char not_elf[] = "it is not an ELF file";

/* An empty file counts too: the files in /proc that block are regular, with a size of 0. */
bool hl_path_is_special(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && (!S_ISREG(status.st_mode) || status.st_size == 0);
}

static const char *init_file(struct hl_elf_file *file, Elf *elf, int fd, const char *path)
{
	GElf_Ehdr header;

	if (!elf || !gelf_getehdr(elf, &header) || header.e_type == ET_CORE) {
		elf_end(elf);
		close(fd);
		return not_elf;
	}
	*file = (struct hl_elf_file){ .elf = elf, .fd = fd, .path = hl_copy(path) };
	return NULL;
}

const char *hl_elf_adopt(struct hl_elf_file *file, int fd, const char *path)
{
	elf_version(EV_CURRENT);
	return init_file(file, elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL), fd, path);
}

const char *hl_elf_open(struct hl_elf_file *file, const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0)
		return strerror(errno);
	if (!S_ISREG(status.st_mode))
		return "it is not a regular file";
	if (status.st_size == 0)
		return not_elf;
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	return fd < 0 ? strerror(errno) : hl_elf_adopt(file, fd, path);
}

void hl_elf_open_embedded(struct hl_elf_file *file, Elf *outer)
{
	static const char name[] = ".gnu_debugdata";
	const Elf_Data *data = hl_elf_section_data(outer, name);
	/* libdw unpacks xz, but only from a descriptor. */
	int fd = data ? (int)syscall(SYS_memfd_create, name, 0) : -1;

	if (fd < 0)
		return;
	bool written = pwrite(fd, data->d_buf, data->d_size, 0) == (ssize_t)data->d_size;
	init_file(file, written ? dwelf_elf_begin(fd) : NULL, fd, name);
}

void hl_elf_close(struct hl_elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	free(file->path);
	*file = (struct hl_elf_file){ 0 };
}

char *hl_build_id_text(const void *bytes, size_t size)
{
	char *text = hl_alloc(size + 1, 2);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", ((const unsigned char *)bytes)[i]);
	return text;
}

char *hl_elf_build_id(Elf *elf)
{
	const void *bytes = NULL;
	ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);

	return hl_build_id_text(bytes, size > 0 ? (size_t)size : 0);
}

uint32_t hl_elf_checksum(Elf *elf)
{
	size_t size = 0;
	const Bytef *bytes = (const Bytef *)elf_rawfile(elf, &size);
	uLong sum = 0;

	for (size_t done = 0; bytes && done < size; done += UINT_MAX)
		sum = crc32(sum, bytes + done, (uInt)MIN(size - done, UINT_MAX));
	return (uint32_t)sum;
}

/* A debug file keeps the headers of the sections whose contents it lacks. */
static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	while (elf && (section = elf_nextscn(elf, section)))
		if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS && header->sh_size)
			return section;
	return NULL;
}

Elf_Scn *hl_elf_section(Elf *elf, const char *name)
{
	GElf_Shdr header;
	size_t names;

	if (!elf || elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));) {
		const char *found = elf_strptr(elf, names, header.sh_name);
		if (found && strcmp(found, name) == 0)
			return section;
	}
	return NULL;
}

const Elf_Data *hl_elf_section_data(Elf *elf, const char *name)
{
	const Elf_Data *data = elf_rawdata(hl_elf_section(elf, name), NULL);

	return data && data->d_buf ? data : NULL;
}

Elf_Scn *hl_elf_section_of_type(Elf *elf, uint32_t type)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));)
		if (header.sh_type == type)
			return section;
	return NULL;
}

const unsigned char *hl_elf_constant_bytes(Elf *elf, uint64_t address, size_t *size)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = next_section(elf, section, &header));) {
		uint64_t offset = address - header.sh_addr;
		if ((header.sh_flags & (SHF_ALLOC | SHF_WRITE)) != SHF_ALLOC || offset >= header.sh_size)
			continue;
		const Elf_Data *data = elf_rawdata(section, NULL);
		if (!data || !data->d_buf || offset >= data->d_size)
			return NULL;
		*size = data->d_size - offset;
		return (const unsigned char *)data->d_buf + offset;
	}
	return NULL;
}
