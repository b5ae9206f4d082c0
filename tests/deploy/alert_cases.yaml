# For `promtool test rules`. Two web servers report each figure.
rule_files: [rules.yaml]
tests:
  - name: a busy and healthy system raises nothing
    interval: 1m
    input_series:
      - {series: 'labelscore_up{server="redis",pod="a"}', values: 1x30}
      - {series: 'labelscore_up{server="redis",pod="b"}', values: 1x30}
      - {series: 'labelscore_workers{pod="a"}', values: 2x30}
      - {series: 'labelscore_queue_depth{queue="events",pod="a"}', values: 3x8 0 3x8 0x12}
      - {series: 'labelscore_queue_depth{queue="jobs",pod="a"}', values: 40x30}
      - {series: 'labelscore_queue_depth{queue="jobs",pod="b"}', values: 40x30}
      - {series: 'labelscore_jobs{state="running",pod="a"}', values: 4x30}
      - {series: 'labelscore_jobs{state="dead",pod="a"}', values: "0x30"}
      - {series: 'labelscore_oldest_job_age_seconds{pod="a"}', values: 90x30}
    promql_expr_test:
      - expr: ALERTS{alertstate="firing"}
        eval_time: 18m
        exp_samples: []
      - expr: THE_SCALING_QUERY
        eval_time: 18m
        exp_samples: [{labels: "{}", value: 44}]

  - name: each fault raises its alert
    interval: 1m
    input_series:
      - {series: 'labelscore_up{server="redis"}', values: "0x30"}
      - {series: 'labelscore_up{server="database"}', values: 1x30}
      - {series: labelscore_workers, values: "0x30"}
      - {series: 'labelscore_queue_depth{queue="events"}', values: 3x30}
      - {series: 'labelscore_jobs{state="dead"}', values: 1x30}
      - {series: labelscore_oldest_job_age_seconds, values: 0+60x30}
      - {series: labelscore_failed_deliveries, values: 2x30}
    promql_expr_test:
      - expr: count by (alertname, server) (ALERTS{alertstate="firing"})
        eval_time: 20m
        exp_samples:
          - {labels: '{alertname="LabelscoreServerDown",server="redis"}', value: 1}
          - {labels: '{alertname="LabelscoreNoWorkers"}', value: 1}
          - {labels: '{alertname="LabelscoreIntakeStalled"}', value: 1}
          - {labels: '{alertname="LabelscoreBacklog"}', value: 1}
          - {labels: '{alertname="LabelscoreDeadJobs"}', value: 1}
          - {labels: '{alertname="LabelscoreUndelivered"}', value: 1}

  - name: silence is an alert too
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 6m
        exp_samples: [{labels: '{alertname="LabelscoreNotScraped"}', value: 1}]
