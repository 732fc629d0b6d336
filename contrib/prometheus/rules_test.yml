# SPDX-License-Identifier: GPL-2.0
# For "promtool test rules". Each alert has a case that raises it, and healthy
# ones beside it that must not.

rule_files: [alerts.yml, queries.yml]

tests:
  - name: cross-node frees
    interval: 1m
    input_series:
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/split",cross_node="true"}', values: 0+1200000x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/split",cross_node="false"}', values: 0+600000x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/mostly-local",cross_node="true"}', values: 0+1200000x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/mostly-local",cross_node="false"}', values: 0+60000000x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/quiet",cross_node="true"}', values: 0+600x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/quiet",cross_node="false"}', values: 0+0x30}
      - {series: 'memnode_cgroup_pages_handed_off_total{cgroup="/split"}', values: 0+1200000x30}
      - {series: 'memnode_cgroup_pages_handed_off_total{cgroup="/mostly-local"}', values: 0+1200000x30}
      - {series: 'memnode_cgroup_pages_handed_off_total{cgroup="/quiet"}', values: 0+600x30}
      # Its jobs end on another node than they began on.
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/batch",cross_node="true"}', values: 0+1200000x30}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/batch",cross_node="false"}', values: 0+600000x30}
      - {series: 'memnode_cgroup_pages_handed_off_total{cgroup="/batch"}', values: 0+0x30}
      # It unmaps 400 GB once.
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/once",cross_node="true"}', values: 0x8 100000000x21}
      - {series: 'memnode_cgroup_pages_freed_total{cgroup="/once",cross_node="false"}', values: 0+0x30}
      - {series: 'memnode_cgroup_pages_handed_off_total{cgroup="/once"}', values: 0x8 100000000x21}
    alert_rule_test:
      - {alertname: MemnodeCrossNodeFrees, eval_time: 10m, exp_alerts: []}
      - alertname: MemnodeCrossNodeFrees
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: /split, severity: warning}
            exp_annotations:
              summary: /split allocates 20k pages a second that another node frees
              description: To see both ends, run "memnodectl stat --cross-node --by process,free_process -G CGROUP".

  - name: remote accesses
    interval: 1m
    input_series:
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/far",remote="true"}', values: 0+45000x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/far",remote="false"}', values: 0+15000x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/near",remote="true"}', values: 0+15000x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/near",remote="false"}', values: 0+45000x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/idle",remote="true"}', values: 0+60x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/idle",remote="false"}', values: 0+0x30}
      - {series: 'memnode_cgroup_access_misplaced_total{cgroup="/far"}', values: 0+45000x30}
      - {series: 'memnode_cgroup_access_misplaced_total{cgroup="/near"}', values: 0+15000x30}
      - {series: 'memnode_cgroup_access_misplaced_total{cgroup="/idle"}', values: 0+60x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/interleaved",remote="true"}', values: 0+45000x30}
      - {series: 'memnode_cgroup_access_samples_total{cgroup="/interleaved",remote="false"}', values: 0+15000x30}
      - {series: 'memnode_cgroup_access_misplaced_total{cgroup="/interleaved"}', values: 0+11250x30}
    alert_rule_test:
      - alertname: MemnodeRemoteAccesses
        eval_time: 25m
        exp_alerts:
          - exp_labels: {cgroup: /far, severity: warning}
            exp_annotations:
              summary: 75% of the sampled accesses of /far are remote
              description: To see the memory and the code, run "memnodectl stat --access --remote --by mapping,symbol -G CGROUP".

  - name: spilling
    interval: 1m
    input_series:
      - {series: 'memnode_pages_remote_total{instance="full",reason="accident"}', values: 0+300000x30}
      - {series: 'memnode_pages_remote_total{instance="bound",reason="accident"}', values: 0+60x30}
      - {series: 'memnode_pages_remote_total{instance="bound",reason="requested"}', values: 0+300000x30}
    alert_rule_test:
      - alertname: MemnodeNodeSpilling
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: full, reason: accident, severity: warning}
            exp_annotations:
              summary: 5k pages a second come from another node unasked
              description: A node may be full. See "memnodectl status" and "memnodectl stat --remote --by cgroup,reason".

  - name: bouncing
    interval: 1m
    input_series:
      - {series: 'memnode_pages_balanced_total{instance="both",from="0",to="12"}', values: 0+120000x30}
      - {series: 'memnode_pages_balanced_total{instance="both",from="12",to="0"}', values: 0+180000x30}
      - {series: 'memnode_pages_balanced_total{instance="one-way",from="0",to="12"}', values: 0+120000x30}
      - {series: 'memnode_pages_balanced_total{instance="one-way",from="12",to="0"}', values: 0+0x30}
      - {series: 'memnode_pages_moved_total{instance="tiered",from="0",to="12"}', values: 0+120000x30}
      - {series: 'memnode_pages_moved_total{instance="tiered",from="12",to="0"}', values: 0+120000x30}
      - {series: 'memnode_pages_balanced_total{instance="tiered",from="0",to="12"}', values: 0+0x30}
      - {series: 'memnode_pages_balanced_total{instance="tiered",from="12",to="0"}', values: 0+0x30}
    alert_rule_test:
      - alertname: MemnodePagesBouncing
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: both, from: 0, to: 12, severity: warning}
            exp_annotations:
              summary: 2k pages a second move from node 0 to node 12, and others move back
              description: To see whose they are, run "memnodectl stat --pages --by process".
          - exp_labels: {instance: both, from: 12, to: 0, severity: warning}
            exp_annotations:
              summary: 3k pages a second move from node 12 to node 0, and others move back
              description: To see whose they are, run "memnodectl stat --pages --by process".

  - name: full tables
    interval: 1m
    input_series:
      - {series: 'memnode_missed_total{tracker="slab",cause="table_full"}', values: 0+10x30}
      - {series: 'memnode_missed_total{tracker="pages",cause="table_full"}', values: 500+0x30}
      - {series: 'memnode_missed_total{tracker="pages",cause="unknown_free"}', values: 0+9000x30}
    alert_rule_test:
      - alertname: MemnodeTablesFull
        eval_time: 25m
        exp_alerts:
          - exp_labels: {tracker: slab, severity: info}
            exp_annotations:
              summary: The series of slab by cgroup, cache and site are too low, as a table is full
              description: Raise the module parameter "rows", or for accesses "access_rows".

  - name: a stale file
    interval: 1m
    input_series:
      - {series: 'memnode_tracked_seconds_total{instance="dead"}', values: 0+60x5 300+0x25}
      - {series: 'memnode_tracked_seconds_total{instance="restarted"}', values: 0+60x15 0+60x15}
    alert_rule_test:
      - alertname: MemnodeExportStale
        eval_time: 25m
        exp_alerts:
          - exp_labels: {instance: dead, severity: warning}
            exp_annotations:
              summary: The metrics of memnode are no longer updated
              description: Check that "memnodectl export" is running and can write its file.

  - name: queries
    interval: 1m
    input_series:
      - {series: 'memnode_page_size_bytes{instance="a"}', values: 4096+0x10}
      - {series: 'memnode_page_size_bytes{instance="b"}', values: 65536+0x10}
      - {series: 'memnode_cgroup_pages_freed_total{instance="a",cgroup="/web",cross_node="true"}', values: 0+120x10}
      - {series: 'memnode_cgroup_pages_freed_total{instance="b",cgroup="/web",cross_node="true"}', values: 0+60x10}
      - {series: 'memnode_pages_freed_total{instance="a",cross_node="true"}', values: 0+240x10}
      - {series: 'memnode_pages_freed_total{instance="a",cross_node="false"}', values: 0+720x10}
      - {series: 'memnode_cgroup_pages_live_bytes{instance="a",cgroup="/web",remote="true"}', values: 300+0x10}
      - {series: 'memnode_cgroup_pages_live_bytes{instance="a",cgroup="/web",remote="false"}', values: 100+0x10}
      - {series: 'memnode_cache_slab_freed_total{cache="dentry",cross_node="true"}', values: 0+480x10}
      - {series: 'memnode_cache_slab_freed_total{cache="dentry",cross_node="false"}', values: 0+6000x10}
    promql_expr_test:
      - expr: '{__name__=~".*:.*"}'
        eval_time: 10m
        exp_samples:
          - {labels: 'cgroup:memnode_cross_node_freed_bytes:rate5m{cgroup="/web"}', value: 73728}
          - {labels: 'instance:memnode_cross_node_frees:ratio_rate5m{instance="a"}', value: 0.25}
          - {labels: 'instance_cgroup:memnode_remote_live_bytes:ratio{instance="a",cgroup="/web"}', value: 0.75}
          - {labels: 'cache:memnode_cross_node_freed:top5_rate5m{cache="dentry"}', value: 8}
          - {labels: 'instance:memnode_unlisted_cross_node_freed:rate5m{instance="a"}', value: 2}
