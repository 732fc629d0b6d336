// SPDX-License-Identifier: GPL-2.0
#include "model/snapshot.h"
#include "util/alloc.h"

void type_summary_add(struct type_summary *summary, const struct row *row)
{
	const struct typing *typing = &row->access->typing;

	if (row->access->flags & MEMNODE_ACCESS_F_ADDRESS_LOST)
		return;
	summary->samples += row->amount.count;
	if (typing->type) {
		summary->resolved += row->amount.count;
		summary->by_route[typing->route] += row->amount.count;
	} else {
		summary->by_cause[typing->cause] += row->amount.count;
	}
	if (typing->problem)
		strings_add_once(&summary->problems, xstrcopy(typing->problem));
}

static const struct typing *typing_in(const struct row *row)
{
	static const struct typing none;

	return row->access ? &row->access->typing : &none;
}

struct value typing_type(const struct row *row)
{
	return text_value(typing_in(row)->type);
}

struct value typing_cause(const struct row *row)
{
	return text_value(type_causes[typing_in(row)->cause].name);
}

struct value typing_field(const struct row *row)
{
	return text_value(typing_in(row)->field);
}

struct value typing_offset(const struct row *row)
{
	const struct typing *typing = typing_in(row);

	return typing->type ? number_value(typing->place.offset) :
			      (struct value){};
}

/* Only where there are no fields, or each instance would get its own rows. */
struct value typing_variable(const struct row *row)
{
	const struct typing *typing = typing_in(row);

	return text_value(typing->field ? NULL : typing->variable);
}

char *typing_describe_type(const struct row *row)
{
	const struct typing *typing = typing_in(row);

	if (typing->cause)
		return xformat("(%s)", type_causes[typing->cause].name);
	return typing->type ? xstrcopy(typing->type) : NULL;
}

char *typing_describe_field(const struct row *row)
{
	const struct typing *typing = typing_in(row);

	if (typing->field)
		return xstrcopy(typing->field);
	return typing->variable ? xformat("(%s)", typing->variable) : NULL;
}
