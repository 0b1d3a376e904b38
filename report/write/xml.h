/* xml.h: text that may end up in an SVG, by way of dot or directly. */
#ifndef HL_WRITE_XML_H
#define HL_WRITE_XML_H

/* As hl_escape_unprintable, and also with \xNN for U+FFFE and U+FFFF, which XML forbids. It leaves markup
 * alone. To be freed. */
char *hl_xml_printable(const char *raw);

#endif
