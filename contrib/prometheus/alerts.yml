# SPDX-License-Identifier: GPL-2.0
# Alerts on the metrics of "memnodectl export". Add this file to rule_files in
# prometheus.yml. The thresholds are starting points; fit them to your machines.

groups:
  - name: memnode
    rules:
      # A burst of unmapping or eviction leaves rate() before the alert is due.
      - alert: MemnodeCrossNodeFrees
        expr: |
          rate(memnode_cgroup_pages_handed_off_total[5m]) > 10000
          and
          rate(memnode_cgroup_pages_handed_off_total[5m])
            / sum without (cross_node) (rate(memnode_cgroup_pages_freed_total[5m])) > 0.25
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $labels.cgroup }} allocates {{ $value | humanize }} pages a second that another node frees'
          description: To see both ends, run "memnodectl stat --cross-node --by process,free_process -G CGROUP".

      - alert: MemnodeRemoteAccesses
        expr: |
          rate(memnode_cgroup_access_misplaced_total[5m])
            / sum without (remote) (rate(memnode_cgroup_access_samples_total[5m])) > 0.5
          and
          sum without (remote) (rate(memnode_cgroup_access_samples_total[5m])) > 100
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanizePercentage }} of the sampled accesses of {{ $labels.cgroup }} are remote'
          description: To see the memory and the code, run "memnodectl stat --access --remote --by mapping,symbol -G CGROUP".

      # Placement that was asked for, or cannot be avoided, has other reasons.
      - alert: MemnodeNodeSpilling
        expr: rate(memnode_pages_remote_total{reason="accident"}[5m]) > 2500
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanize }} pages a second come from another node unasked'
          description: A node may be full. See "memnodectl status" and "memnodectl stat --remote --by cgroup,reason".

      # The lesser direction counts, so that moving a service once is no alert.
      - alert: MemnodePagesBouncing
        expr: |
          rate(memnode_pages_balanced_total[5m]) > 1000
          and
          label_replace(label_replace(
            label_join(rate(memnode_pages_balanced_total[5m]) > 1000, "to", " ", "from", "to"),
            "from", "$1", "to", ".* (.*)"), "to", "$1", "to", "(.*) .*")
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: '{{ $value | humanize }} pages a second move from node {{ $labels.from }} to node {{ $labels.to }}, and others move back'
          description: To see whose they are, run "memnodectl stat --pages --by process".

      - alert: MemnodeTablesFull
        expr: sum without (cause) (rate(memnode_missed_total{cause=~"table_full|no_row"}[5m])) > 0
        for: 15m
        labels:
          severity: info
        annotations:
          summary: The series of {{ $labels.tracker }} by cgroup, cache and site are too low, as a table is full
          description: Raise the module parameter "rows", or for accesses "access_rows".

      # node_exporter goes on serving the last file that was written.
      - alert: MemnodeExportStale
        expr: changes(memnode_tracked_seconds_total[10m]) == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: The metrics of memnode are no longer updated
          description: Check that "memnodectl export" is running and can write its file.
