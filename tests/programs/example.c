/* What ./bootstrap --demo profiles: a toy photo album with three habits that a heap profiler brings out. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PHOTOS = 40, PHOTO_BYTES = 600 * 1000, THUMBNAIL_BYTES = 4000, ROWS = 500 };

static void *checked(void *block)
{
	if (!block)
		abort();
	return block;
}

/* The peak: all photos are in memory at once. */
static unsigned char *load_photo(int number)
{
	return memset(checked(malloc(PHOTO_BYTES)), number, PHOTO_BYTES);
}

/* The leak: nobody frees a thumbnail. */
static unsigned char *make_thumbnail(const unsigned char *photo)
{
	return memcpy(checked(malloc(THUMBNAIL_BYTES)), photo, THUMBNAIL_BYTES);
}

/* The temporaries: a new buffer for each row, where one would do. */
static long measure_brightness(const unsigned char *photo)
{
	enum { ROW_BYTES = PHOTO_BYTES / ROWS };
	long sum = 0;

	for (size_t row = 0; row < ROWS; row++) {
		unsigned char *copy = memcpy(checked(malloc(ROW_BYTES)), photo + row * ROW_BYTES, ROW_BYTES);
		sum += copy[0];
		free(copy);
	}
	return sum / ROWS;
}

int main(void)
{
	unsigned char *photos[PHOTOS];
	long brightness = 0;

	for (int i = 0; i < PHOTOS; i++)
		photos[i] = load_photo(i);
	for (int i = 0; i < PHOTOS; i++) {
		brightness += measure_brightness(photos[i]) + make_thumbnail(photos[i])[0];
		free(photos[i]);
	}
	printf("%d photos, brightness %ld\n", PHOTOS, brightness);
	return 0;
}
