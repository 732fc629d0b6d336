# SPDX-License-Identifier: GPL-2.0
"""What the benchmark measures, and against which targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Load:
    name: str           # churn's arguments: this and the next two
    count: int
    rounds: int
    tracker: str        # pages or slab
    unit: str
    function: str       # a pattern for a function that allocates each unit
    stacks: int = 1     # how many distinct stacks or sites it has, at least


@dataclass(frozen=True)
class Workload:
    name: str
    load: Load
    keys: str
    target: int = None  # memnode adds at most 1/target of the cheaper peer


FAULTS = Load("faults", 16384, 2, "pages", "page", "do_anonymous_page|handle_mm_fault")
PIPE = Load("pipe", 16384, 2, "pages", "page", "pipe_(write|prefill)")
STACKS = Load("stacks", 16384, 2, "pages", "page", "bench_leaf", stacks=200)
EVENTFDS = Load("eventfds", 4096, 4, "slab", "eventfd", "do_eventfd")

EVERY_KEY = ("site,stack,user_site,process,thread,cgroup,context,order,gfp,"
             "migratetype,reason,free_site,free_stack,free_process")

WORKLOADS = [
    Workload("faults", FAULTS, "stack,process", target=15),
    Workload("pipe", PIPE, "stack,process", target=15),
    Workload("every-key", FAULTS, EVERY_KEY),
    Workload("stacks", STACKS, "stack,process"),
    Workload("eventfds", EVENTFDS, "site", target=15),
]
