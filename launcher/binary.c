#include "launcher/binary.h"

#include "common/sys/elf_file.h"
#include "common/sys/sys.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The launcher's own header, from the linker. */
extern const ElfW(Ehdr) __ehdr_start;

struct file_bytes {
	const char *bytes;
	size_t size;
};

static bool holds(struct file_bytes image, uint64_t offset, uint64_t size)
{
	return offset <= image.size && size <= image.size - offset;
}

/* A copy, since a damaged file's tables need not be aligned. */
static bool read_entry(struct file_bytes image, uint64_t table, uint64_t index, void *entry, size_t size)
{
	if (!holds(image, table, (index + 1) * size))
		return false;
	memcpy(entry, image.bytes + table + index * size, size);
	return true;
}

static bool read_at(const void *image, uint64_t offset, void *into, size_t size)
{
	return read_entry(*(const struct file_bytes *)image, offset, 0, into, size);
}

static bool read_loader(struct hl_executable *binary, struct file_bytes image)
{
	ElfW(Phdr) segment;
	enum hl_linking linking = hl_elf_read_linking(read_at, &image, &segment);

	if (linking != HL_LINKING_DYNAMIC)
		return linking == HL_LINKING_STATIC;
	return segment.p_filesz < sizeof binary->loader &&
	       read_entry(image, segment.p_offset, 0, binary->loader, segment.p_filesz);
}

static void note_symbol(struct hl_executable *binary, const ElfW(Sym) * symbol, const char *name)
{
	static const char *const sanitizers[] = { "__asan_init", "__hwasan_init", "__lsan_init",
		                                  "__msan_init", "__tsan_init" };
	bool defined = symbol->st_shndx != SHN_UNDEF;

	if (defined && strcmp(name, "malloc") == 0)
		binary->defines_malloc = true;
	if (defined && strcmp(name, "_rtld_global") == 0)
		binary->is_loader = true;
	if (strncmp(name, "__", 2) != 0)
		return;
	/* A weak reference usually only asks whether there is a sanitizer. But the one to
	 * __sanitizer_symbolize_code comes from the runtime itself. Under gcc's -static-libasan, it and
	 * malloc are all that shows of the runtime. */
	if (!defined && ELF64_ST_BIND(symbol->st_info) == STB_WEAK) {
		binary->asks_for_symbolizer |= strcmp(name, "__sanitizer_symbolize_code") == 0;
		return;
	}
	for (size_t i = 0; i < sizeof sanitizers / sizeof *sanitizers; i++)
		binary->has_sanitizer |= strcmp(name, sanitizers[i]) == 0;
}

static void read_symbols(struct hl_executable *binary, struct file_bytes image, const ElfW(Ehdr) * header,
                         const ElfW(Shdr) * table)
{
	ElfW(Shdr) strings;
	ElfW(Sym) symbol;

	if (!read_entry(image, header->e_shoff, table->sh_link, &strings, sizeof strings) ||
	    !holds(image, strings.sh_offset, strings.sh_size) || strings.sh_size == 0)
		return;
	const char *names = image.bytes + strings.sh_offset;
	if (names[strings.sh_size - 1] != '\0')
		return;
	for (uint64_t i = 0; i < table->sh_size / sizeof symbol; i++) {
		if (!read_entry(image, table->sh_offset, i, &symbol, sizeof symbol))
			return;
		if (symbol.st_name < strings.sh_size)
			note_symbol(binary, &symbol, names + symbol.st_name);
	}
	binary->has_sanitizer |= binary->asks_for_symbolizer && binary->defines_malloc;
}

bool hl_executable_parse(struct hl_executable *binary, const void *bytes, size_t size)
{
	struct file_bytes image = { bytes, size };
	ElfW(Ehdr) header;
	ElfW(Shdr) section;

	memset(binary, 0, sizeof *binary);
	if (!read_entry(image, 0, 0, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return false;
	binary->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
	binary->is_foreign = header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
	                     header.e_machine != __ehdr_start.e_machine;
	if (binary->is_foreign)
		return true;
	if (!read_loader(binary, image))
		return false;
	for (unsigned i = 0; i < header.e_shnum; i++) {
		if (read_entry(image, header.e_shoff, i, &section, sizeof section) &&
		    section.sh_type == SHT_DYNSYM) {
			read_symbols(binary, image, &header, &section);
			break;
		}
	}
	return true;
}

bool hl_executable_read(struct hl_executable *binary, const char *path)
{
	struct stat status;
	int fd = hl_sys_open(path, O_RDONLY);

	if (fd < 0)
		return false;
	hl_sys_fstat(fd, &status);
	size_t size = (size_t)status.st_size;
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	close(fd);
	if (bytes == MAP_FAILED)
		return false;
	bool parsed = hl_executable_parse(binary, bytes, size);
	munmap(bytes, size);
	return parsed;
}
