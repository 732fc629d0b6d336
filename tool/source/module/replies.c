// SPDX-License-Identifier: GPL-2.0
/* Stores replies, and finds ids in them without touching any names. */
#include "source/module/replies.h"

#include <libmnl/libmnl.h>
#include <string.h>
#include <sys/param.h>

struct search {
	uint16_t type;
	uint64_t greatest;
};

struct filter {
	bool (*keep)(const void *attributes, size_t size, void *data);
	void *data;
	uint8_t *end; /* of those kept so far */
};

bool replies_add(const void *attributes, size_t size, void *data)
{
	struct replies *replies = data;
	const uint32_t header = (uint32_t)size;
	uint8_t *room = buffer_extend(&replies->bytes,
				      sizeof(header) + MNL_ALIGN(size));

	memcpy(room, &header, sizeof(header));
	memcpy(room + sizeof(header), attributes, size);
	return true;
}

bool replies_each(const struct replies *replies,
		  bool (*handle)(const void *attributes, size_t size,
				 void *data),
		  void *data)
{
	for (size_t offset = 0; offset < replies->bytes.size;) {
		const uint8_t *reply = replies->bytes.bytes + offset;
		uint32_t size;

		memcpy(&size, reply, sizeof(size));
		if (!handle(reply + sizeof(size), size, data))
			return false;
		offset += sizeof(size) + MNL_ALIGN(size);
	}
	return true;
}

int replies_decode(const struct replies *replies, struct decoder *decoder,
		   struct error *error)
{
	decoder->command = replies->command;
	if (replies_each(replies, decode_reply, decoder))
		return 0;
	return error_set(error, MALFORMED_REPLY);
}

uint64_t reply_number(const void *attributes, size_t size, uint16_t type)
{
	uint64_t number;

	for (size_t offset = 0;
	     offset + MNL_ATTR_HDRLEN + sizeof(number) <= size;) {
		const struct nlattr *attr =
			(const void *)((const char *)attributes + offset);

		/* Decoding will complain of a wrong length. */
		if (attr->nla_len < MNL_ATTR_HDRLEN)
			break;
		if (attr->nla_type == type &&
		    attr->nla_len == MNL_ATTR_HDRLEN + sizeof(number)) {
			memcpy(&number, attr + 1, sizeof(number));
			return number;
		}
		offset += MNL_ALIGN(attr->nla_len);
	}
	return 0;
}

static bool search_reply(const void *attributes, size_t size, void *data)
{
	struct search *search = data;
	const uint64_t number = reply_number(attributes, size, search->type);

	search->greatest = MAX(search->greatest, number);
	return true;
}

uint64_t replies_greatest(const struct replies *replies, uint16_t type)
{
	struct search search = { .type = type };

	replies_each(replies, search_reply, &search);
	return search.greatest;
}

static bool filter_reply(const void *attributes, size_t size, void *data)
{
	const size_t whole = sizeof(uint32_t) + MNL_ALIGN(size);
	struct filter *filter = data;

	if (filter->keep(attributes, size, filter->data)) {
		memmove(filter->end,
			(const char *)attributes - sizeof(uint32_t), whole);
		filter->end += whole;
	}
	return true;
}

void replies_filter(struct replies *replies,
		    bool (*keep)(const void *attributes, size_t size,
				 void *data),
		    void *data)
{
	struct filter filter = { keep, data, replies->bytes.bytes };

	replies_each(replies, filter_reply, &filter);
	replies->bytes.size = (size_t)(filter.end - replies->bytes.bytes);
}
