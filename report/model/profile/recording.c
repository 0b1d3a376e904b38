#include "report/model/profile/recording.h"

void hl_recording_free(struct hl_recording *recording)
{
	hl_strings_free(&recording->strings);
	free(recording->modules.items);
	free(recording->functions.items);
	free(recording->frames.items);
	free(recording->nodes.items);
	free(recording->groups.items);
	for (int space = 0; space < HL_SPACE_COUNT; space++)
		free(recording->sites[space].items);
	hl_history_free(&recording->history);
	hl_profile_data_free(recording->data);
	*recording = (struct hl_recording){ 0 };
}
