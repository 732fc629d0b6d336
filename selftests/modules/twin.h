/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The body of two modules that differ only in the names that TWIN() gives, so
 * that one loaded after the other has the same code at the same addresses.
 */
#include <linux/gfp.h>
#include <linux/module.h>
#include <linux/slab.h>

#define MAX_COUNT 64
#define OBJECT_BYTES 96

static unsigned int count = 1;
module_param(count, uint, 0444);
MODULE_PARM_DESC(count, "How many times each function allocates");

static struct holding {
	unsigned long early_page, late_page;
	void *object;
} holdings[MAX_COUNT];

/* Its code is freed as soon as the module is loaded. */
static noinline void __init TWIN(early)(struct holding *holding)
{
	holding->early_page = __get_free_page(GFP_KERNEL);
}

static noinline void TWIN(late)(struct holding *holding)
{
	holding->late_page = __get_free_page(GFP_KERNEL);
}

/* A site of its own, as it may take pages too, for a new slab. */
static noinline void TWIN(object)(struct holding *holding)
{
	holding->object = kmalloc(OBJECT_BYTES, GFP_KERNEL);
}

static int __init twin_init(void)
{
	if (count > MAX_COUNT)
		return -EINVAL;
	for (unsigned int i = 0; i < count; i++) {
		TWIN(early)(&holdings[i]);
		TWIN(late)(&holdings[i]);
		TWIN(object)(&holdings[i]);
	}
	return 0;
}
module_init(twin_init);

static void __exit twin_exit(void)
{
	for (unsigned int i = 0; i < count; i++) {
		free_page(holdings[i].early_page);
		free_page(holdings[i].late_page);
		kfree(holdings[i].object);
	}
}
module_exit(twin_exit);

MODULE_DESCRIPTION("memnode test: code that is unloaded and replaced");
MODULE_LICENSE("GPL");
