#include "unwind/eh_frame.h"

/* DWARF's DW_EH_PE constants. */
enum {
	PE_ABSOLUTE = 0x00,
	PE_LEB = 0x01,
	PE_DATA4 = 0x03, /* 0x02 is for 2 bytes */
	PE_DATA8 = 0x04,
	PE_SIZE = 0x07,
	PE_SIGNED = 0x08,
	PE_FORMAT = PE_SIZE | PE_SIGNED,
	PE_PC_RELATIVE = 0x10,
	PE_DATA_RELATIVE = 0x30,
	PE_BASE = 0x70,
};

uintptr_t hl_eh_frame_address(struct hl_dwarf *in, uint8_t encoding)
{
	uintptr_t base = (encoding & PE_BASE) == PE_PC_RELATIVE ? (uintptr_t)in->at : 0;
	unsigned form = (encoding & PE_FORMAT) == PE_ABSOLUTE ? PE_DATA8 : encoding & PE_SIZE;

	in->failed |= (encoding & PE_BASE) > PE_PC_RELATIVE || !form || form > PE_DATA8;
	if (in->failed)
		return 0;
	if (form == PE_LEB)
		return base + hl_dwarf_leb(in, encoding & PE_SIGNED);
	size_t size = (size_t)1 << (form - 1);
	return base +
	       (encoding & PE_SIGNED ? (uintptr_t)hl_dwarf_signed(in, size) : hl_dwarf_unsigned(in, size));
}

/* A cursor from `address` to the end of its segment. Between segments, memory may be unreadable. */
static struct hl_dwarf cursor_at(const struct hl_object *object, uintptr_t address)
{
	for (size_t i = 0; i < object->header_count; i++) {
		const ElfW(Phdr) *header = &object->headers[i];
		uintptr_t start = object->map->l_addr + header->p_vaddr;

		if (header->p_type == PT_LOAD && header->p_flags & PF_R && address - start < header->p_filesz)
			return (struct hl_dwarf){ (const uint8_t *)address,
				                  (const uint8_t *)start + header->p_filesz, false };
	}
	return (struct hl_dwarf){ .failed = true };
}

/* The content of the entry at `address`, which starts with its length. */
static struct hl_dwarf entry_at(const struct hl_object *object, uintptr_t address)
{
	struct hl_dwarf in = cursor_at(object, address);
	uint64_t length = in.failed ? 0 : hl_dwarf_unsigned(&in, 4);

	if (length == UINT32_MAX)
		length = hl_dwarf_unsigned(&in, 8);
	if (!length)
		return (struct hl_dwarf){ .failed = true };
	const uint8_t *start = hl_dwarf_skip(&in, length);
	return (struct hl_dwarf){ start, in.at, in.failed };
}

static void read_augmentation(struct hl_dwarf *in, const uint8_t *letters, struct hl_fde *fde)
{
	const uint8_t *start = hl_dwarf_skip(in, hl_dwarf_uleb(in));
	struct hl_dwarf data = { start, in->at, in->failed };

	for (; *letters; letters++) {
		if (*letters == 'R')
			fde->address_encoding = (uint8_t)hl_dwarf_unsigned(&data, 1);
		else if (*letters == 'P')
			hl_eh_frame_address(&data, (uint8_t)hl_dwarf_unsigned(&data, 1) & PE_FORMAT);
		else if (*letters == 'L')
			hl_dwarf_skip(&data, 1);
		else if (*letters == 'S')
			fde->is_signal_frame = true;
	}
	in->failed |= data.failed;
}

static bool read_common_entry(struct hl_dwarf in, struct hl_fde *fde, bool *is_augmented)
{
	if (in.failed || hl_dwarf_unsigned(&in, 4) != 0)
		return false;
	uint64_t version = hl_dwarf_unsigned(&in, 1);
	const uint8_t *letters = in.at;
	while (hl_dwarf_unsigned(&in, 1))
		continue;
	if (in.failed || (version != 1 && version != 3) || (*letters && *letters != 'z'))
		return false;
	fde->code_factor = hl_dwarf_uleb(&in);
	fde->data_factor = hl_dwarf_sleb(&in);
	fde->return_register = version == 1 ? hl_dwarf_unsigned(&in, 1) : hl_dwarf_uleb(&in);
	*is_augmented = *letters == 'z';
	if (*is_augmented)
		read_augmentation(&in, letters + 1, fde);
	fde->common_instructions = in;
	return !in.failed;
}

static bool read_if_covers(const struct hl_object *object, struct hl_dwarf in, uintptr_t address,
                           struct hl_fde *fde)
{
	uintptr_t here = (uintptr_t)in.at, distance = in.failed ? 0 : hl_dwarf_unsigned(&in, 4);
	bool is_augmented;

	*fde = (struct hl_fde){ 0 };
	if (!distance || !read_common_entry(entry_at(object, here - distance), fde, &is_augmented))
		return false;
	fde->start = hl_eh_frame_address(&in, fde->address_encoding);
	fde->size = hl_eh_frame_address(&in, fde->address_encoding & PE_FORMAT);
	if (is_augmented)
		hl_dwarf_skip(&in, hl_dwarf_uleb(&in));
	fde->instructions = in;
	return !in.failed && address - fde->start < fde->size;
}

/* A linear search. Linkers leave the sorted table out when they cannot parse one of their inputs. */
static bool scan(const struct hl_object *object, uintptr_t section, uintptr_t address, struct hl_fde *fde)
{
	for (struct hl_dwarf in = entry_at(object, section); !in.failed;
	     in = entry_at(object, (uintptr_t)in.end))
		if (read_if_covers(object, in, address, fde))
			return true;
	return false;
}

bool hl_eh_frame_find(const struct hl_object *object, uintptr_t address, struct hl_fde *fde)
{
	uintptr_t base = (uintptr_t)object->eh_frame_hdr;
	struct hl_dwarf in = cursor_at(object, base);

	if (in.failed || hl_dwarf_unsigned(&in, 1) != 1)
		return false;
	uint8_t section_encoding = (uint8_t)hl_dwarf_unsigned(&in, 1);
	uint8_t count_encoding = (uint8_t)hl_dwarf_unsigned(&in, 1);
	uint8_t table_encoding = (uint8_t)hl_dwarf_unsigned(&in, 1);
	uintptr_t section = hl_eh_frame_address(&in, section_encoding);
	if (table_encoding != (PE_DATA_RELATIVE | PE_SIGNED | PE_DATA4))
		return !in.failed && scan(object, section, address, fde);

	uint32_t count = (uint32_t)hl_eh_frame_address(&in, count_encoding);
	const struct {
		int32_t start, entry;
	} *row = (const void *)hl_dwarf_skip(&in, count * sizeof *row);
	if (in.failed || !count)
		return false;
	for (; count > 1; count -= count / 2)
		if (base + (uintptr_t)row[count / 2].start <= address)
			row += count / 2;
	return read_if_covers(object, entry_at(object, base + (uintptr_t)row->entry), address, fde);
}
