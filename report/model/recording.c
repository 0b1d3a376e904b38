#include "report/model/recording.h"

void hl_recording_free(struct hl_recording *recording)
{
	hl_strings_free(&recording->strings);
	free(recording->modules.items);
	free(recording->functions.items);
	free(recording->frames.items);
	free(recording->nodes.items);
	free(recording->sites.items);
	free(recording->mapping_sites.items);
	hl_history_free(&recording->history);
	*recording = (struct hl_recording){ 0 };
}
