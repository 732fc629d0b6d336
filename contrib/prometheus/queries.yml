# SPDX-License-Identifier: GPL-2.0
# Example queries, to paste into a dashboard or to load as recording rules.

groups:
  - name: memnode-queries
    rules:
      # Which services cross nodes, over the fleet, in bytes a second.
      - record: cgroup:memnode_cross_node_freed_bytes:rate5m
        expr: |
          sum by (cgroup) (
            rate(memnode_cgroup_pages_freed_total{cross_node="true"}[5m])
              * on (job, instance) group_left memnode_page_size_bytes)

      # The share of each machine's page frees that cross nodes.
      - record: instance:memnode_cross_node_frees:ratio_rate5m
        expr: |
          sum by (instance) (rate(memnode_pages_freed_total{cross_node="true"}[5m]))
            / sum by (instance) (rate(memnode_pages_freed_total[5m]))

      # The share of each service's tracked pages that lie on another node than
      # the one that allocated them.
      - record: instance_cgroup:memnode_remote_live_bytes:ratio
        expr: |
          sum by (instance, cgroup) (memnode_cgroup_pages_live_bytes{remote="true"})
            / sum by (instance, cgroup) (memnode_cgroup_pages_live_bytes)

      # The five slab caches with the most objects freed across nodes.
      - record: cache:memnode_cross_node_freed:top5_rate5m
        expr: topk(5, sum by (cache) (rate(memnode_cache_slab_freed_total{cross_node="true"}[5m])))

      # Cross-node page frees that no listed cgroup accounts for: those of
      # interrupts, of removed cgroups and of cgroups below --top.
      - record: instance:memnode_unlisted_cross_node_freed:rate5m
        expr: |
          sum by (instance) (rate(memnode_pages_freed_total{cross_node="true"}[5m]))
            - sum by (instance) (rate(memnode_cgroup_pages_freed_total{cross_node="true"}[5m]))
