// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "util/alloc.h"
#include "output/findings.h"

static struct json_object *json_weight(double weight)
{
	char *text = xformat("%.2f", weight);
	struct json_object *number = json_object_new_double_s(weight, text);

	free(text);
	return must_exist(number);
}

static struct json_object *json_party(const struct party *party)
{
	struct json_object *object = json_new_object();

	json_set(object, "node", json_number((uint64_t)party->node));
	json_set(object, "function", json_text(party->function));
	json_set(object, "comm", json_text(party->comm));
	json_set(object, "field", json_text(party->field));
	return object;
}

static struct json_object *json_culprit(const struct finding *finding)
{
	const struct culprit *culprit = &finding->culprit;
	struct json_object *object = json_new_object();

	json_set(object, "count", json_number(culprit->count));
	json_set(object, "memory", json_text(culprit->memory));
	json_set(object, "from", json_party(&culprit->from));
	json_set(object, "to", json_party(&culprit->to));
	json_set(object, "home",
		 finding->kind == FINDING_FIRST_TOUCH ?
			 json_number((uint64_t)culprit->home) :
			 NULL);
	return object;
}

static struct json_object *json_finding(const struct finding *finding)
{
	const struct finding_terms *terms = &finding_terms[finding->kind];
	struct json_object *object = json_new_object();

	json_set(object, "kind", json_text(terms->name));
	json_set(object, "section", json_text(trackers[terms->tracker].name));
	json_set(object, "weight", json_weight(finding->weight));
	json_set(object, "hedged", json_flag(finding->hedged));
	json_set(object, "count", json_number(finding->count));
	json_set(object, "bytes",
		 finding->bytes ? json_number(finding->bytes) : NULL);
	json_set(object, "total", json_number(finding->total));
	json_set(object, "largest", json_culprit(finding));
	json_set(object, "title", json_text(finding_title(finding)));
	json_set(object, "text", json_taking(finding_sentence(finding)));
	json_set(object, "advice", json_taking(finding_advice(finding)));
	return object;
}

void json_put_findings(struct json_stream *stream,
		       const struct findings *findings)
{
	if (!findings->sought)
		return;

	json_open(stream, "findings", '[');
	for (size_t i = 0; i < findings->count; i++)
		json_put(stream, NULL, json_finding(&findings->items[i]));
	json_close(stream, ']');
	if (findings->omitted)
		json_put(stream, "findings_omitted",
			 json_number(findings->omitted));

	json_open(stream, "findings_unmeasured", '{');
	for (enum finding_kind kind = 0; kind < NR_FINDING_KINDS; kind++) {
		enum blind_spot spot = findings->blind[kind];

		if (spot)
			json_put(stream, finding_terms[kind].name,
				 json_text(blind_spot_reason(kind, spot)));
	}
	json_close(stream, '}');
}

void json_put_finding_changes(struct json_stream *stream,
			      const struct finding_changes *changes)
{
	static const char *const fates[NR_FATES] = {
		[FATE_NEW] = "new",
		[FATE_REMAINS] = "remains",
		[FATE_CLEARED] = "cleared",
		[FATE_NOT_COMPARED] = "not_compared",
	};

	json_open(stream, "findings", '[');
	for (size_t i = 0; i < changes->count; i++) {
		const struct finding_change *change = &changes->items[i];
		struct json_object *object = json_new_object();

		json_set(object, "kind",
			 json_text(finding_terms[change->kind].name));
		json_set(object, "status", json_text(fates[change->fate]));
		json_set(object, "old",
			 change->old ? json_finding(change->old) : NULL);
		json_set(object, "new",
			 change->new ? json_finding(change->new) : NULL);
		json_put(stream, NULL, object);
	}
	json_close(stream, ']');
}
