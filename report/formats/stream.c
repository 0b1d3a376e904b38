#include "report/formats/stream.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

enum { INPUT_SIZE = 64 << 10, GZIP_ONLY = 16, ZSTD_WINDOW_LOG_LIMIT = 27 };

/* A guard against decompression bombs. The events of a real loop can compress 10,000 to 1, so the limit on
 * the ratio applies only beyond this size. */
#define UNCHECKED_SIZE (UINT64_C(4) << 30)
enum { RATIO_LIMIT = 20000 };

/* Decodes some of source->in into `out`. Returns NULL, or what is wrong with the data. */
typedef const char *decoder(struct hl_stream_source *source, ZSTD_outBuffer *out);

struct hl_stream_source {
	int fd;
	decoder *decode;
	z_stream gzip;
	ZSTD_DCtx *zstd;
	ZSTD_inBuffer in;
	bool has_ended, is_within_frame;
	uint64_t stored_size, content_size;
	unsigned char input[INPUT_SIZE];
	char window[HL_STREAM_WINDOW + 1];
};

static const char *decode_plain(struct hl_stream_source *source, ZSTD_outBuffer *out)
{
	size_t size = MIN(source->in.size - source->in.pos, out->size);

	memcpy(out->dst, source->input + source->in.pos, size);
	source->in.pos += size;
	out->pos = size;
	return NULL;
}

static const char *decode_gzip(struct hl_stream_source *source, ZSTD_outBuffer *out)
{
	z_stream *gzip = &source->gzip;

	while (!gzip->total_in && source->in.pos < source->in.size && !source->input[source->in.pos])
		source->in.pos++; /* padding after a member, which gzip allows */
	gzip->next_in = source->input + source->in.pos;
	gzip->avail_in = (uInt)(source->in.size - source->in.pos);
	gzip->next_out = out->dst;
	gzip->avail_out = (uInt)out->size;
	int result = inflate(gzip, Z_NO_FLUSH);
	source->in.pos = source->in.size - gzip->avail_in;
	out->pos = out->size - gzip->avail_out;
	if (result == Z_MEM_ERROR)
		hl_out_of_memory();
	if (result == Z_STREAM_END) /* another member may follow */
		inflateReset(gzip);
	else if (result != Z_OK && result != Z_BUF_ERROR)
		return gzip->msg ? gzip->msg : "it is no gzip data";
	source->is_within_frame = gzip->total_in > 0;
	return NULL;
}

static const char *decode_zstd(struct hl_stream_source *source, ZSTD_outBuffer *out)
{
	size_t before = source->in.pos, result = ZSTD_decompressStream(source->zstd, out, &source->in);

	if (ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge)
		return "it needs a window of more than 128 MiB, which is the limit";
	if (ZSTD_isError(result))
		return ZSTD_getErrorName(result);
	if (out->pos || source->in.pos > before)
		source->is_within_frame = result != 0;
	return NULL;
}

static bool has_magic(const void *start, size_t size, const char *magic)
{
	return size >= strlen(magic) && memcmp(start, magic, strlen(magic)) == 0;
}

struct hl_stream hl_stream_open(const char *path, int fd, const void *start, size_t size)
{
	struct hl_stream_source *source = hl_alloc(1, sizeof *source);

	source->fd = fd;
	source->in = (ZSTD_inBuffer){ .src = memcpy(source->input, start, size), .size = size };
	source->stored_size = size;
	source->decode = decode_plain;
	if (has_magic(start, size, "\x1f\x8b")) {
		source->decode = decode_gzip;
		if (inflateInit2(&source->gzip, MAX_WBITS + GZIP_ONLY) != Z_OK)
			hl_out_of_memory();
	} else if (has_magic(start, size, "\x28\xb5\x2f\xfd") || has_magic(start, size, "\x50\x2a\x4d\x18")) {
		source->decode = decode_zstd; /* pzstd's files start with a skippable frame */
		source->zstd = ZSTD_createDCtx();
		if (!source->zstd)
			hl_out_of_memory();
		ZSTD_DCtx_setParameter(source->zstd, ZSTD_d_windowLogMax, ZSTD_WINDOW_LOG_LIMIT);
	}
	return (struct hl_stream){ .path = path, .data = source->window, .source = source };
}

void hl_stream_close(struct hl_stream *stream)
{
	if (stream->source->decode == decode_gzip)
		inflateEnd(&stream->source->gzip);
	ZSTD_freeDCtx(stream->source->zstd);
	free(stream->source);
}

static int read_input(struct hl_stream *stream, struct hl_error *error)
{
	struct hl_stream_source *source = stream->source;
	ssize_t count = TEMP_FAILURE_RETRY(read(source->fd, source->input, sizeof source->input));

	if (count < 0)
		return hl_fail_errno(error, "read", stream->path);
	source->in.pos = 0;
	source->in.size = (size_t)count;
	source->stored_size += (size_t)count;
	source->has_ended = !count;
	return 0;
}

int hl_stream_fill(struct hl_stream *stream, struct hl_error *error)
{
	struct hl_stream_source *source = stream->source;

	stream->data = memmove(source->window, stream->data, stream->size + 1);
	ZSTD_outBuffer out = { .dst = stream->data + stream->size, .size = HL_STREAM_WINDOW - stream->size };
	while (out.size && !out.pos) {
		const char *fault = source->decode(source, &out);
		if (fault)
			return HL_FAIL(error, -EINVAL, "%s cannot be decompressed: %s", stream->path, fault);
		if (out.pos || source->in.pos < source->in.size)
			continue;
		if (source->has_ended) {
			stream->is_cut = source->is_within_frame;
			break;
		}
		int result = read_input(stream, error);
		if (result < 0)
			return result;
	}
	stream->size += out.pos;
	stream->data[stream->size] = '\0';
	source->content_size += out.pos;
	if (source->content_size > UNCHECKED_SIZE && source->content_size / RATIO_LIMIT > source->stored_size)
		return HL_FAIL(error, -EFBIG,
		               "%s holds more than 4 GiB and 20,000 times its size, which is the limit",
		               stream->path);
	return out.pos > 0;
}
