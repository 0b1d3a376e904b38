#include "control/python.h"

#include "control/notices.h"
#include "python/interpreter.h"
#include "store/chunks.h"

void hl_python_note_in_profile(void)
{
	HL_STORE(hl_header->python_version, hl_python.version);
	HL_STORE(hl_header->python_trouble, hl_python.trouble);
}

void hl_python_tell(enum hl_python_trouble trouble)
{
	static char sentence[160];
	struct hl_strbuf text = HL_TEXT(sentence);

	hl_python.trouble = trouble;
	hl_python_note_in_profile();
	if (trouble == HL_PYTHON_FINE)
		return;
	hl_python_describe(&text, hl_python.version, trouble);
	hl_notice_post(sentence);
	hl_say_notice();
}

void hl_python_tell_of_second(void)
{
	hl_note_flag(HL_FLAG_SECOND_PYTHON);
	hl_notice_post(HL_SECOND_PYTHON);
	hl_say_notice();
}
