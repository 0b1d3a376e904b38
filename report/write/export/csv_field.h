/* csv_field.h: text as one field of a CSV file, harmless in a spreadsheet. */
#ifndef HL_WRITE_EXPORT_CSV_FIELD_H
#define HL_WRITE_EXPORT_CSV_FIELD_H

/* NULL is empty. To be freed. */
char *hl_csv_field(const char *value);

#endif
