// SPDX-License-Identifier: GPL-2.0
/* Linked, this stands in for a vmlinux with DWARF. */
struct queue {
	long head, tail;
};

long queue_tail(struct queue *queue);

struct queue queues[4];

long queue_tail(struct queue *queue)
{
	return queue->tail;
}
