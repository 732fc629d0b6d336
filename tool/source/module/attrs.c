// SPDX-License-Identifier: GPL-2.0
/* Checks the attributes of a netlink message, and indexes them by type. */
#include "source/module/attrs.h"

/* Returns NULL if the attribute at *@offset overruns the payload. */
static const struct nlattr *next_attr(const struct attrs *attrs, size_t *offset)
{
	const struct nlattr *attr = (const void *)(attrs->payload + *offset);
	size_t left = attrs->size - *offset;

	if (left < sizeof(*attr) || attr->nla_len < sizeof(*attr) ||
	    attr->nla_len > left)
		return NULL;
	*offset += MNL_ALIGN(attr->nla_len);
	return attr;
}

/* A dump is nearly all numbers, which are not worth a call into libmnl each. */
static bool is_valid(const struct nlattr *attr, enum mnl_attr_data_type type)
{
	if (type == MNL_TYPE_U32)
		return attr->nla_len == MNL_ATTR_HDRLEN + sizeof(uint32_t);
	if (type == MNL_TYPE_U64)
		return attr->nla_len == MNL_ATTR_HDRLEN + sizeof(uint64_t);
	return mnl_attr_validate(attr, type) >= 0;
}

bool attrs_parse(struct attrs *attrs, const struct attr_policy *policy,
		 const void *payload, size_t size)
{
	*attrs = (struct attrs){ policy, payload, .size = size };

	for (size_t offset = 0; offset < size;) {
		const struct nlattr *attr = next_attr(attrs, &offset);
		uint16_t type;

		if (!attr)
			return false;
		type = attr->nla_type & NLA_TYPE_MASK;
		if (type >= policy->count ||
		    policy->types[type] == MNL_TYPE_UNSPEC)
			continue;
		if (!is_valid(attr, policy->types[type]))
			return false;
		attrs->last[type] = attr;
	}
	return true;
}

bool attrs_each_nest(const struct attrs *attrs, uint16_t type,
		     bool (*handle)(const struct attrs *nest, void *data),
		     void *data)
{
	for (size_t offset = 0; offset < attrs->size;) {
		const struct nlattr *attr = next_attr(attrs, &offset);
		struct attrs nest;

		if ((attr->nla_type & NLA_TYPE_MASK) != type)
			continue;
		if (!attrs_parse(&nest, attrs->policy,
				 mnl_attr_get_payload(attr),
				 mnl_attr_get_payload_len(attr)) ||
		    !handle(&nest, data))
			return false;
	}
	return true;
}

uint64_t attrs_number(const struct attrs *attrs, uint16_t type)
{
	const struct nlattr *attr = attrs->last[type];

	if (!attr)
		return 0;

	switch (attrs->policy->types[type]) {
	case MNL_TYPE_U16:
		return mnl_attr_get_u16(attr);
	case MNL_TYPE_U32:
		return mnl_attr_get_u32(attr);
	case MNL_TYPE_U64:
		return mnl_attr_get_u64(attr);
	default:
		return 0;
	}
}

const char *attrs_string(const struct attrs *attrs, uint16_t type)
{
	return attrs->last[type] ? mnl_attr_get_str(attrs->last[type]) : NULL;
}
