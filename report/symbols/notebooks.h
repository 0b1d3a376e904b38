/* notebooks.h: names Jupyter's cells. ipykernel runs a cell as TMP/ipykernel_PID/HASH.py, a file that it
 * never writes. HASH is of the cell's text, so a saved notebook tells which cell it was. */
#ifndef HL_SYMBOLS_NOTEBOOKS_H
#define HL_SYMBOLS_NOTEBOOKS_H

#include "report/model/profile/recording.h"

/* Renames the files of functions that are in cells: to "<NAME.ipynb, cell 3>", or if no notebook has the
 * cell, to "<Jupyter cell HASH>". Notebooks are looked for beside the run, and in the current folder. */
void hl_notebooks_name_cells(struct hl_recording *recording, const char *profile_path);

#endif
