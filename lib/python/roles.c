#include "python/roles.h"

#include "base/map.h"
#include "common/sys/strbuf.h"
#include "unwind/frames.h"

static struct hl_map role_by_frame = HL_MAP(HL_MAP_SHARED);

void hl_roles_reset(void)
{
	role_by_frame = (struct hl_map)HL_MAP(HL_MAP_SHARED);
}

bool hl_is_runtime_module(const char *path)
{
	static const char *const prefixes[] = { "libc.so",    "libc-2.",   "ld-linux",   "ld-2.",
		                                "libdl.so",   "libdl-2.",  "libpthread", "libnss_",
		                                "libresolv",  "libstdc++", "libc++",     "libgcc_s",
		                                "libgomp",    "libomp.so", "libiomp5",   "libgfortran",
		                                "libheapline" };
	const char *name = hl_path_name(path);

	for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
		if (hl_starts_with(name, prefixes[i]))
			return true;
	return false;
}

enum hl_role hl_role_of(uint32_t frame)
{
	enum hl_role role = (enum hl_role)hl_map_get(&role_by_frame, hl_map_key(frame));

	if (HL_LIKELY(role))
		return role;
	if (!hl_lock(&hl_frames_lock))
		return HL_ROLE_EXTENSION;
	uint32_t module = hl_frames_entry(frame).module;
	role = !module                                                ? HL_ROLE_GENERATED
	       : hl_is_runtime_module(hl_frames_module(module)->path) ? HL_ROLE_RUNTIME
	                                                              : HL_ROLE_EXTENSION;
	hl_map_put(&role_by_frame, hl_map_key(frame), role);
	hl_unlock(&hl_frames_lock);
	return role;
}
