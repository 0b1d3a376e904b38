#include "common/options/lists.h"

#include "common/options/units.h"
#include "common/sys/sys.h"

#include <signal.h>
#include <string.h>

#define SEPARATORS ", \t"

/* Left out: KILL and STOP; faults and ABRT, which come again when a handler returns; and CHLD, PIPE, XFSZ,
 * TTIN and TTOU, where a handler changes what the program's system calls do. */
static const char signal_names[][8] = {
	[SIGHUP] = "HUP",       [SIGINT] = "INT",   [SIGQUIT] = "QUIT",   [SIGUSR1] = "USR1",
	[SIGUSR2] = "USR2",     [SIGALRM] = "ALRM", [SIGTERM] = "TERM",   [SIGCONT] = "CONT",
	[SIGTSTP] = "TSTP",     [SIGURG] = "URG",   [SIGXCPU] = "XCPU",   [SIGIO] = "IO",
	[SIGVTALRM] = "VTALRM", [SIGPROF] = "PROF", [SIGWINCH] = "WINCH", [SIGPWR] = "PWR",
};
enum { NAMED_SIGNALS = sizeof signal_names / sizeof *signal_names };

const char *hl_signal_name(int number)
{
	return number >= 0 && number < NAMED_SIGNALS && *signal_names[number] ? signal_names[number] : NULL;
}

static bool skip_word(const char **cursor, const char *word)
{
	const char *at = *cursor;

	for (; *word; word++, at++)
		if (hl_lower(*at) != hl_lower(*word))
			return false;
	*cursor = at;
	return true;
}

static int real_time_signal(const char *at, int base, char sign)
{
	uint64_t offset = 0;

	if (*at && (*at++ != sign || !hl_scan_number(&at, 10, &offset) || *at ||
	            offset > (uint64_t)(SIGRTMAX - SIGRTMIN)))
		return -1;
	return sign == '+' ? base + (int)offset : base - (int)offset;
}

static int signal_called(const char *word)
{
	uint64_t number;

	if (hl_scan_number(&word, 10, &number)) {
		if (*word || number > (uint64_t)SIGRTMAX)
			return -1;
		return !number || hl_signal_name((int)number) || (int)number >= SIGRTMIN ? (int)number : -1;
	}
	skip_word(&word, "SIG");
	if (skip_word(&word, "RTMIN"))
		return real_time_signal(word, SIGRTMIN, '+');
	if (skip_word(&word, "RTMAX"))
		return real_time_signal(word, SIGRTMAX, '-');
	for (int named = 1; *word && named < NAMED_SIGNALS; named++)
		if (hl_same_word(word, signal_names[named]))
			return named;
	return -1;
}

bool hl_parse_signals(const char *string, uint64_t *mask)
{
	*mask = 0;
	while (*(string += strspn(string, SEPARATORS))) {
		char word[16];
		struct hl_strbuf text = HL_TEXT(word);

		hl_strbuf_add_bytes(&text, string, strcspn(string, SEPARATORS));
		int number = text.cut ? -1 : signal_called(word);
		if (number < 0 || number > 64)
			return false;
		if (number)
			*mask |= HL_SIGNAL_BIT(number);
		string += text.length;
	}
	return true;
}

static bool scan_range(const char **cursor, uint64_t *first, uint64_t *last)
{
	*cursor += strspn(*cursor, SEPARATORS);
	if (!hl_scan_number(cursor, 10, first))
		return false;
	*last = *first;
	*cursor += strspn(*cursor, " ");
	if (**cursor != '-')
		return true;
	*cursor += 1 + strspn(*cursor + 1, " ");
	return hl_scan_number(cursor, 10, last);
}

bool hl_is_rank_list(const char *string)
{
	uint64_t first, last;

	do {
		if (!scan_range(&string, &first, &last) || first > last || last > INT32_MAX)
			return false;
	} while (string[strspn(string, SEPARATORS)]);
	return true;
}

bool hl_ranks_include(const char *string, int rank)
{
	int64_t first, last;

	return hl_ranks_next(string, rank, &first, &last) && first == rank;
}

bool hl_ranks_next(const char *string, int64_t from, int64_t *first, int64_t *last)
{
	uint64_t low, high;
	bool found = false;

	while (scan_range(&string, &low, &high) && low <= high && high <= INT32_MAX) {
		int64_t start = (int64_t)low > from ? (int64_t)low : from;
		if (start <= (int64_t)high && (!found || start < *first)) {
			*first = start;
			*last = (int64_t)high;
			found = true;
		}
	}
	return found;
}
